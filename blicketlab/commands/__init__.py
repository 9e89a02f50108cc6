"""One module per command, each with a click command named `command`.

Import heavy modules inside the command, so that `--help` stays quick.
"""
