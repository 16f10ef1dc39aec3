// A room's socket, spoken to directly.

import { randomUUID } from "node:crypto";
import { once } from "node:events";
import WebSocket from "ws";

const LESSON = { title: "Tea", steps: [{ variants: [{ question: "We drink ___.", options: ["tea", "milk"] }] }] };

export function openRoom(server, { key, ...settings } = {}) {
  const headers = { "content-type": "application/json", ...(key && { authorization: `Bearer ${key}` }) };
  const body = JSON.stringify({ lesson: LESSON, school: false, address: server.url, ...settings });
  return fetch(`${server.url}api/rooms`, { method: "POST", headers, body });
}

/** Resolves once the server has sent a view, or has refused. `heard` is all that it ever sent. */
export async function connect(t, server, code, role = { seat: randomUUID() }) {
  const socket = new WebSocket(`${server.url.replace("http", "ws")}api/rooms/socket`);
  socket.setMaxListeners(0);
  t.after(() => socket.terminate());
  const heard = [];
  socket.on("message", (text) => heard.push(JSON.parse(text)));
  await once(socket, "open");
  socket.on("error", () => heard.push({ failed: true }));
  const last = (kind) => heard.findLast((news) => news[kind])?.[kind];
  const until = async (test) => {
    while (!test()) await once(socket, "message", { signal: AbortSignal.timeout(30_000) });
    return test();
  };
  let sent = 0;
  /** Gives why it was refused, or null. */
  const send = async (command) => {
    const id = ++sent;
    socket.send(JSON.stringify({ id, command }));
    return (await until(() => heard.find((news) => news.done?.[0] === id))).done[1];
  };
  socket.send(JSON.stringify({ code, role }));
  await until(() => last("view") ?? last("ended"));
  return { role, heard, last, until, send };
}
