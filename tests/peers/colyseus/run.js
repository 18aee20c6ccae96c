#!/usr/bin/env node
// Runs the feed's world on Colyseus. docs/peers.md has the arguments and the report.

import assert from "node:assert/strict";
import { fork } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { Crowd } from "./crowd.js";

// Enough of the server's CPU time for its compiler to settle, in bursts that the sockets can hold.
const WARM_NANOSECONDS = 4e9;
const BURST = { ticks: 10, milliseconds: 1 };
// Three seconds hold one round of the transport's pings.
const MEASURED = { ticks: 60, milliseconds: 50 };

assert(parseInt(process.versions.node) >= 22, `Colyseus needs Node.js 22, not ${process.version}`);
assert(process.argv.length === 6, "usage: run.js CLIENTS ENTITIES ONE_IN VIEWS");
const [clients, entities, oneIn] = process.argv.slice(2).map(Number);
const work = { clients, entities, oneIn, ownViews: process.argv[5] === "own" };

const server = fork(new URL("server.js", import.meta.url), {
  env: { ...process.env, NODE_ENV: "production" },
});
server.on("exit", () => assert.fail("the server stopped"));

const { url, roomId, transport } = await ask("open", { port: await freePort(), work });
const crowd = new Crowd();
const start = await ask("state");
for (let client = 0; client < clients; client++) await crowd.join(url, roomId, start);
for (let spent = 0; spent < WARM_NANOSECONDS;) spent += (await play(BURST)).nanoseconds;

Object.assign(crowd, { bytes: 0, waits: [] });
const { nanoseconds, memory } = await play(MEASURED);
const end = await ask("state");
assert.notDeepEqual(end, start);
assert.deepEqual(crowd.state(), end);

const report = `cpu ${nanoseconds}
operations ${MEASURED.ticks}
bytes ${crowd.bytes}
memory ${memory}
waits ${crowd.waits.join(" ")}
note on ${transport}
`;
process.stdout.write(report, () => process.exit());

/** @param {{ticks: number, milliseconds: number}} pace */
async function play(pace) {
  const cost = await ask("play", pace);
  await crowd.follow(pace.ticks);
  return cost;
}

/**
 * @template {keyof import("./server.js").Requests} Name
 * @param {Name} name
 * @param {Parameters<import("./server.js").Requests[Name]>} argument
 * @returns {Promise<Awaited<ReturnType<import("./server.js").Requests[Name]>>>}
 */
async function ask(name, ...argument) {
  server.send([name, ...argument]);
  return (await once(server, "message"))[0];
}

async function freePort() {
  const listener = createServer().listen(0, "127.0.0.1");
  await once(listener, "listening");
  const { port } = /** @type {import("node:net").AddressInfo} */ (listener.address());
  await once(listener.close(), "close");
  return port;
}
