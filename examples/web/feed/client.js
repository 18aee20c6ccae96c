// A client of Oudler's entity feed, for any browser game. This folder needs nothing outside it.
// docs/feed-js.md is its manual.

import { Writer } from "./bytes.js";
import { Replica } from "./replica.js";
import { Rpc, idOn } from "./schema.js";
import { FIRST_GAME_COMMAND, MAX_PACKET, VERSION, decode, encode } from "./wire.js";

export { Reader, Writer } from "./bytes.js";
export { Property, Rpc } from "./schema.js";

/** @typedef {import("./entity.js").Entity} Entity */
/** @typedef {import("./wire.js").Pose} Pose */
/** @typedef {ReturnType<Replica["apply"]>} Packet */
/** @typedef {"connecting" | "live" | "closed"} State */
/** @typedef {Uint8Array | string} Data bytes, or text that goes as UTF-8 */

const SYNC_MS = 1000;
/** The first few Syncs follow each other at once, so that the clock is good from the start. */
const EAGER_SYNCS = 4;
/** A connection that leaves so many Syncs in a row without any packet is taken for dead. */
const SILENT_SYNCS = 6;
const FINAL_REASONS = ["refused", "malformed", "kicked", "replaced"];

/** Keeps a replica of a world. After a loss it dials again, and resumes as the same client. */
export class Feed {
  /** @type {State} */
  state = "connecting";
  /** The bytes of all packets so far, without the WebSocket's own. */
  bytes = { received: 0, sent: 0 };
  #replica = new Replica();
  #url;
  #credentials;
  #onPacket;
  /** @type {WebSocket | null} */ #socket = null;
  /** @type {Uint8Array | null} */ #token = null;
  /** @type {ReturnType<typeof setTimeout> | undefined} */ #timer;
  #counts = { failures: 0, steps: 0, clocks: 0, silences: 0 };

  /**
   * @param {string} url such as `wss://example.org/feed`
   * @param {object} [options]
   * @param {Data} [options.credentials] what the game admits a client by
   * @param {(packet: Packet) => void} [options.onPacket] called once the replica has taken it in
   */
  constructor(url, { credentials = "", onPacket = () => {} } = {}) {
    this.#url = url;
    this.#credentials = bytesOf(credentials);
    this.#onPacket = onPacket;
    this.#dial();
  }

  /**
   * All that is in view, by id.
   * @returns {ReadonlyMap<number, Entity>}
   */
  get entities() {
    return this.#replica.entities;
  }

  /** The latest round trip in milliseconds, once there is one. */
  get roundTrip() {
    const { roundTrip } = this.#replica;
    return roundTrip === null ? null : roundTrip / 1000;
  }

  /**
   * The moment to draw in this frame, for `Entity.poseAt`.
   * @param {number} now by `performance.now()`, or as `requestAnimationFrame` gives it
   */
  viewTime(now = performance.now()) {
    return this.#replica.viewTime(1000 * now);
  }

  /**
   * Moves an owned entity by so much, at once on this side. Without a rotation it keeps its own.
   * @param {Entity} entity
   * @param {Partial<Pose>} displacement
   */
  steer(entity, { x = 0, y = 0, z = 0, rotation = entity.predicted?.rotation ?? 0 }) {
    if (this.state !== "live" || !entity.predicted) return;
    if (!Number.isFinite(x + y + z)) throw new RangeError("a displacement must be finite");
    const [step, by] = [++this.#counts.steps, { x, y, z, rotation: Math.round(rotation) & 255 }];
    entity.steer(step, by);
    this.#act({ type: "steer", entity: entity.id, step, by });
  }

  /**
   * Calls one of the game's RPCs.
   * @param {Entity} entity
   * @param {Rpc} rpc one that belongs to the entity's template
   * @param {Data} data
   * @param {number} [seenAt] the view time at which the player aimed
   */
  call(entity, rpc, data = "", seenAt) {
    const id = idOn(Rpc, rpc, entity.template);
    if (id === undefined) throw new RangeError(`template ${entity.template} has no such RPC`);
    this.#act({ type: "rpc", entity: entity.id, rpc: id, data: bytesOf(data) }, seenAt);
  }

  /**
   * Sends one of the game's commands.
   * @param {number} command from 128 to 255
   * @param {Data} data
   * @param {number} [seenAt] the view time at which the player aimed
   */
  command(command, data = "", seenAt) {
    within(command, FIRST_GAME_COMMAND, 255);
    this.#act({ type: "command", command, data: bytesOf(data) }, seenAt);
  }

  /**
   * Asks to own an entity. The answer is a packet: `ownership` or `denied`.
   * @param {Entity} entity
   */
  claim(entity) {
    this.#act({ type: "claim", entity: entity.id });
  }

  /**
   * Gives an owned entity back to the server.
   * @param {Entity} entity
   */
  release(entity) {
    this.#act({ type: "release", entity: entity.id });
  }

  /** Leaves for good. Call it on `pagehide`, or the server keeps this client for its grace period. */
  leave() {
    this.#send({ type: "leave" });
    this.#hangUp("closed");
  }

  #dial() {
    const socket = (this.#socket = new WebSocket(this.#url));
    socket.binaryType = "arraybuffer";
    socket.onopen = () => {
      this.#send({ type: "handshake", version: VERSION });
      this.#send({ type: "join", token: this.#token, credentials: this.#credentials });
    };
    socket.onmessage = ({ data }) => this.#receive(new Uint8Array(data));
    socket.onclose = () => this.#redial();
    Object.assign(this.#counts, { steps: 0, clocks: 0, silences: 0 });
    this.#timer = setTimeout(() => this.#beat(), SYNC_MS);
  }

  #beat() {
    if (++this.#counts.silences > SILENT_SYNCS) return this.#redial();
    this.#timer = setTimeout(() => this.#beat(), SYNC_MS);
    this.#sync();
  }

  #sync() {
    this.#act({ type: "sync", stamp: micros() });
  }

  /** @param {Uint8Array} bytes */
  #receive(bytes) {
    this.bytes.received += bytes.length;
    this.#counts.silences = 0;
    const packet = this.#replica.apply(decodeOrGiveUp(bytes), micros());
    if (packet.type === "ping") {
      this.#send({ type: "pong", timestamp: packet.timestamp });
    } else if (packet.type === "welcome") {
      [this.state, this.#token, this.#counts.failures] = ["live", packet.token, 0];
      this.#sync();
    } else if (packet.type === "clock" && ++this.#counts.clocks < EAGER_SYNCS) {
      this.#sync();
    } else if (packet.type === "goodbye" && FINAL_REASONS.includes(packet.reason)) {
      this.#hangUp("closed");
    }
    this.#onPacket(packet);
  }

  /**
   * What is done while the connection is down is dropped: it would be stale when it returned.
   * @param {import("./wire.js").ToServer} packet
   * @param {number} seenAt
   */
  #act(packet, seenAt = Infinity) {
    if (this.state !== "live") return;
    if (Number.isFinite(seenAt))
      this.#send({ type: "seen", time: Math.max(0, Math.round(seenAt)) });
    this.#send(packet);
  }

  /** @param {import("./wire.js").ToServer} packet */
  #send(packet) {
    const bytes = encode(packet);
    if (bytes.length > MAX_PACKET) throw new RangeError(`a packet is at most ${MAX_PACKET} bytes`);
    if (this.#socket?.readyState !== WebSocket.OPEN) return;
    this.#socket.send(bytes);
    this.bytes.sent += bytes.length;
  }

  #redial() {
    this.#hangUp("connecting");
    const delay = Math.min(250 * 2 ** this.#counts.failures++, 5000) * (0.75 + Math.random() / 2);
    this.#timer = setTimeout(() => this.#dial(), delay);
  }

  /** @param {State} state */
  #hangUp(state) {
    clearTimeout(this.#timer);
    if (this.#socket) this.#socket.onopen = this.#socket.onmessage = this.#socket.onclose = null;
    this.#socket?.close();
    [this.#socket, this.state] = [null, state];
  }
}

/**
 * A server that cannot be understood is as good as one that has said goodbye.
 * @param {Uint8Array} bytes
 * @returns {import("./wire.js").ToClient}
 */
function decodeOrGiveUp(bytes) {
  try {
    const packet = decode(bytes);
    if (packet.type !== "answer" || packet.accepted) return packet;
    return {
      type: "goodbye",
      reason: "refused",
      text: `the server speaks version ${packet.version}`,
    };
  } catch (error) {
    return { type: "goodbye", reason: "malformed", text: `${error}` };
  }
}

/** @param {Data} data */
function bytesOf(data) {
  return typeof data === "string" ? new Writer().text(data).finish() : data;
}

/**
 * @param {number} id
 * @param {number} least
 * @param {number} most
 */
function within(id, least, most) {
  if (id >= least && id <= most) return id;
  throw new RangeError(`${id} is not from ${least} to ${most}`);
}

function micros() {
  return Math.round(1000 * performance.now());
}
