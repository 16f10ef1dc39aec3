// Serves the browser peers and their models on loopback, isolated so that they may use threads.

/** @import { AddressInfo } from "node:net" */
/** @import { Bench } from "./types.js" */
import { once } from "node:events";
import { createReadStream, statSync } from "node:fs";
import { createServer } from "node:http";
import { extname, join } from "node:path";
import { ggufFile } from "./product.js";

const ISOLATED = { "cross-origin-opener-policy": "same-origin", "cross-origin-embedder-policy": "require-corp" };
/** @type {Record<string, string>} */
const TYPES = { ".js": "text/javascript", ".mjs": "text/javascript", ".wasm": "application/wasm" };

/** @param {Bench} bench */
export async function serveFiles({ peers }) {
  const mounts = new Map([
    ["scorers", "bench/peers"],
    ["packages", join(peers, "node/node_modules")],
    ["exported", join(peers, "onnx")],
    ["model", join(peers, "model")],
    ["model.gguf", ggufFile()],
  ]);
  const server = createServer((request, response) => {
    // Parsing resolves `..`, so no path leaves its mount.
    const [, name, ...rest] = new URL(`http://localhost${request.url}`).pathname.split("/");
    if (!name) return response.writeHead(200, { ...ISOLATED, "content-type": "text/html" }).end("<!doctype html>");
    const mount = mounts.get(name);
    const path = mount && join(mount, ...rest);
    const stats = path && statSync(path, { throwIfNoEntry: false });
    if (!stats || !stats.isFile()) return response.writeHead(404).end();
    const type = TYPES[extname(path)] ?? "application/octet-stream";
    // Writing models to the browser's disk cache would go on while the clock runs.
    response.writeHead(200, { ...ISOLATED, "content-type": type, "content-length": stats.size, "cache-control": "no-store" });
    createReadStream(path).pipe(response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { url: `http://127.0.0.1:${/** @type {AddressInfo} */ (server.address()).port}/`, close: () => server.close() };
}
