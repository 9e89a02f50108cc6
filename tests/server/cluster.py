"""The several-machine set-up of docs/deployment.md, on loopback."""

import subprocess
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace

import urllib3

from tests.manual import ROOT, blocks
from tests.servers import BLICKETLAB, Server, free_port
from tests.services import nginx_server, program, redis_server


@contextmanager
def documented_proxy(folder, ports):
    """nginx with TLS, under a sub-path and without upgrades. Gives its address and a client."""
    port, certificate = free_port(), folder / "certificate.pem"
    make = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    files = ["-keyout", folder / "key.pem", "-out", certificate]
    subprocess.run([program("openssl"), *make.split(), *files], check=True, capture_output=True)
    site = dict(blocks(ROOT / "docs/deployment.md"))["nginx"]
    for documented, ours in {
        ":8001;": f":{ports[0]};",
        ":8002;": f":{ports[-1]};",
        "listen 443": f"listen 127.0.0.1:{port}",
        "/etc/ssl/lab": str(folder),
        "/var/log/nginx": str(folder),
    }.items():
        assert documented in site
        site = site.replace(documented, ours)
    url = f"https://127.0.0.1:{port}/blicket"
    with nginx_server(folder, site, port), urllib3.PoolManager(ca_certs=certificate) as http:
        yield SimpleNamespace(
            url=url,
            certificate=str(certificate),
            request=lambda method, path, **options: http.request(method, url + path, **options),
        )


@contextmanager
def two_servers_and_two_workers(folder, database):
    with ExitStack() as stack:
        shared = ["--database", database, "--redis", stack.enter_context(redis_server())]
        servers = [Server(folder / "data", "tour", *shared, "--behind-proxy") for _ in range(2)]
        workers = []
        for server in servers:
            stack.callback(server.start().kill)
            workers.append(stack.enter_context(subprocess.Popen([*BLICKETLAB, "worker", *shared])))
            stack.callback(workers[-1].kill)
        yield servers, workers
