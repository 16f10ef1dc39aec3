// The built binary: its commands and its server.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";

export const MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct";
export const VISION_MODEL = "HuggingFaceTB/SmolVLM-256M-Instruct";
export const END_OF_TURN = "<|im_end|>";
export const MODEL_FLAGS = ["--model", MODEL, "--weights", "q8_0", "--backend", "cpu", "--no-cache"];
export const binary = resolve(process.env.WHOSENORM ?? "target/release/whosenorm");

/** @param {string[]} args */
export function whosenorm(...args) {
  return execFileSync(binary, args, { encoding: "utf8", stdio: "pipe", maxBuffer: 1 << 28 });
}

/**
 * @param {string} text
 * @returns {any[]}
 */
export function jsonLines(text) {
  return text.trim().split("\n").map((line) => JSON.parse(line));
}

const scratch = mkdtempSync(join(tmpdir(), "whosenorm-bench-"));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true, maxRetries: 3 }));

/** It is deleted when this process ends. */
export function scratchFolder() {
  return mkdtempSync(join(scratch, "part-"));
}

export function ggufFile() {
  return whosenorm("model", "get", MODEL, "--weights", "q8_0").trim();
}

/** @param {number} threads */
export function environment(threads) {
  return { ...process.env, RAYON_NUM_THREADS: `${threads}`, OMP_NUM_THREADS: `${threads}` };
}

/**
 * Starts a program that answers in lines. What else it prints is shown only if it ends too soon.
 * @param {string} program
 * @param {string[]} args
 * @param {number} threads
 */
export function startProgram(program, args, threads) {
  const child = spawn(program, args, { env: environment(threads) });
  const kill = () => child.kill();
  process.on("exit", kill);
  const closed = once(child, "close").finally(() => process.off("exit", kill));
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  let log = "";
  child.stderr.on("data", (chunk) => (log += chunk));
  child.stdin.on("error", (error) => (log += `${error.message}\n`));
  return {
    write: (/** @type {string} */ line) => child.stdin.write(`${line}\n`),
    /** @returns {Promise<string>} */
    async read() {
      const { done, value } = await lines.next();
      if (!done) return value;
      await closed;
      throw new Error(`${program} ${args[0]} ended early:\n${log.slice(-2000)}`);
    },
    async stop() {
      kill();
      await closed;
    },
  };
}

/**
 * @param {number} threads
 * @param {{program?: string, flags?: string[]}} [options]
 */
export async function serve(threads, { program = binary, flags = [] } = {}) {
  const { read, stop } = startProgram(program, ["serve", "--addr", "127.0.0.1:0", "--data-dir", scratchFolder(), ...MODEL_FLAGS, ...flags], threads);
  const line = await read();
  return { url: line.slice(line.indexOf("http:")), stop };
}

/**
 * @param {string} server
 * @param {"score" | "ask" | "generate"} route
 * @param {object} body
 * @returns {Promise<any>}
 */
export async function post(server, route, body) {
  const request = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(`${server}api/v1/${route}`, request);
  if (!response.ok) throw new Error(`whosenorm answered ${response.status}: ${await response.text()}`);
  return response.json();
}
