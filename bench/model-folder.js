// Copies the model's own files into a folder, under their own names, for the peers. They come from
// whosenorm's mirror, since the hub's cache, where they may lie, names a file by its hash.

import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { serve } from "./product.js";

const folder = process.argv[2];
const server = await serve(1);

/** @param {string} path */
async function fromMirror(path) {
  const response = await fetch(new URL(path, server.url));
  if (!response.ok) throw new Error(`whosenorm answered ${response.status} for ${path}.`);
  return response;
}

await mkdir(folder, { recursive: true });
/** @type {{files: {name: string, url: string}[]}} */
const { files } = await (await fromMirror("models/0/full/listing.json")).json();
for (const { name, url } of files) await writeFile(join(folder, name), Buffer.from(await (await fromMirror(url)).arrayBuffer()));
await server.stop();
