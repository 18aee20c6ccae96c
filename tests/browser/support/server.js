// Runs the `oudler` binary that OUDLER names.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { resolve } from "node:path";
import { createInterface } from "node:readline";

const BINARY = process.env.OUDLER ?? resolve(import.meta.dirname, "../../../target/debug/oudler");
const FREE_PORTS = ["ogc", "tarot", "feed", "web"].flatMap((name) => [`--${name}-port`, "0"]);

/** @typedef {Awaited<ReturnType<typeof serve>>} Server */

/**
 * `oudler serve` on free ports, once it is ready. Its bots play by rules of thumb, and so at once.
 * @param {string[]} flags
 */
export async function serve(...flags) {
  const args = ["serve", ...FREE_PORTS, "--thinkers", "0", ...flags];
  const child = spawn(BINARY, args, {
    stdio: ["ignore", "pipe", "inherit"],
    env: { RUST_LOG: "warn" },
  });
  await once(child, "spawn");
  const kill = () => child.kill();
  process.once("exit", kill);
  const exit = once(child, "exit").then(() => process.off("exit", kill));

  /** @type {Record<string, number>} */
  const ports = {};
  for await (const line of createInterface(child.stdout)) {
    if (line === "ready") {
      const stop = async () => void (child.kill(), await exit);
      return { ports, url: `http://127.0.0.1:${ports.web}/`, stop };
    }
    ports[line.split(" ")[0]] = Number(line.split(":").at(-1));
  }
  throw new Error(`oudler ${args.join(" ")} stopped before it was ready`);
}
