// The process that is measured. It serves one room on loopback, and does as its parent asks.

import { existsSync } from "node:fs";
import { Server, matchMaker } from "@colyseus/core";
import { Swarm } from "./room.js";

const HOST = "127.0.0.1";
const FASTER = "@colyseus/uwebsockets-transport";

/** @type {Swarm} */
let room;

const requests = {
  /** @param {{port: number, work: import("./room.js").Work}} _ */
  async open({ port, work }) {
    const faster = existsSync(new URL(`node_modules/${FASTER}`, import.meta.url));
    const transport = await (faster ? uWebSockets() : ws());
    const server = new Server({ transport, greet: false, gracefullyShutdown: false });
    server.define("swarm", Swarm);
    await server.listen(port, HOST);
    const { roomId } = await matchMaker.createRoom("swarm", work);
    room = /** @type {Swarm} */ (matchMaker.getLocalRoomById(roomId));
    return { url: `ws://${HOST}:${port}`, roomId, transport: faster ? "uWebSockets.js" : "ws" };
  },

  /** @param {{ticks: number, milliseconds: number}} _ */
  async play({ ticks, milliseconds }) {
    const before = process.cpuUsage();
    await room.play(ticks, milliseconds);
    const { user, system } = process.cpuUsage(before);
    return { nanoseconds: (user + system) * 1000, memory: process.memoryUsage.rss() };
  },

  async state() {
    return room.poses();
  },
};

/** @typedef {typeof requests} Requests */

process.on("disconnect", () => process.exit());
process.on("message", async (/** @type {[keyof Requests, never]} */ [name, argument]) => {
  process.send?.(await requests[name](argument));
});

async function ws() {
  const { WebSocketTransport } = await import("@colyseus/ws-transport");
  return new WebSocketTransport();
}

/** @returns {Promise<import("@colyseus/core").Transport>} */
async function uWebSockets() {
  const { uWebSocketsTransport } = await import(FASTER);
  const transport = new uWebSocketsTransport();
  // The transport drops the host that it is given, and would listen on every address.
  transport.app.listen = transport.app.listen.bind(transport.app, HOST);
  return transport;
}
