// The server's news: `sessions`, `predicted` and `alarm`. Long polling serves where a proxy blocks websockets.

import { io } from "../vendor/socket.io.esm.min.js";
import { notice, root } from "./shared.js";

export const socket = io({ path: `${root}/socket.io`, reconnectionDelayMax: 2000 });

socket.on("connect", () => notice("offline"));
socket.on("connect_error", () =>
  notice("offline", socket.active ? "The server cannot be reached. Trying again…" : "You are signed out. Reload the page."),
);
socket.on("alarm", ({ kind, message }) => notice(kind, message));
