// The clients. Each joins through the SDK, and then only times its patches and compares them with
// the others', since decoding for all of them would take more than a core.

import assert from "node:assert/strict";
import { EventEmitter, once } from "node:events";

// The SDK then uses `ws`, which reads faster than Node's own.
Reflect.deleteProperty(globalThis, "WebSocket");
const { Client } = await import("@colyseus/sdk");

const PATIENCE_MS = 30_000;

export class Crowd {
  /** Of all patches, framing included. */
  bytes = 0;
  /** @type {number[]} Nanoseconds from the first client's receipt of a patch to each client's. */
  waits = [];
  /** @type {import("@colyseus/sdk").Room[]} */
  #rooms = [];
  /** @type {{data: ArrayBuffer, first: number}[]} */
  #patches = [];
  /** @type {number[]} How many of those each client has had. */
  #received = [];
  /** @type {import("@colyseus/sdk").Room["connection"]["events"]["onmessage"]} The first client's decoder. */
  #decode;
  #events = new EventEmitter();

  /**
   * Adds a client, and checks the state that it is given.
   * @param {string} url
   * @param {string} roomId
   * @param {unknown} state
   */
  async join(url, roomId, state) {
    const room = await new Client(url).joinById(roomId);
    await new Promise((resolve) => room.onStateChange.once(resolve));
    assert.deepEqual(room.state.toJSON(), state);
    const index = this.#rooms.push(room) - 1;
    this.#received.push(0);
    this.#decode ??= room.connection.events.onmessage;
    room.connection.events.onmessage = (/** @type {MessageEvent<ArrayBuffer>} */ { data }) =>
      this.#receive(index, data);
  }

  /**
   * Waits until every client has had that many patches, and decodes them for the first.
   * @param {number} ticks
   */
  async follow(ticks) {
    const signal = AbortSignal.timeout(PATIENCE_MS);
    while (this.#received.some((count) => count < ticks)) {
      await once(this.#events, "patch", { signal });
    }
    assert.equal(this.#patches.length, ticks);
    for (const patch of this.#patches.splice(0)) this.#decode?.(patch);
    this.#received.fill(0);
  }

  /** What the first client believes. */
  state() {
    return this.#rooms[0].state.toJSON();
  }

  /**
   * @param {number} index
   * @param {ArrayBuffer} data
   */
  #receive(index, data) {
    const now = performance.now();
    const patch = (this.#patches[this.#received[index]++] ??= { data, first: now });
    assert(Buffer.from(data).equals(Buffer.from(patch.data)), "the clients' patches differ");
    this.waits.push(Math.round((now - patch.first) * 1e6));
    this.bytes += data.byteLength + (data.byteLength < 126 ? 2 : data.byteLength < 65536 ? 4 : 10);
    this.#events.emit("patch");
  }
}
