// The feed's packets as bytes, by docs/feed-wire.md.

/** @typedef {{x: number, y: number, z: number, rotation: number}} Pose */

/**
 * @typedef {object} MoveRecord
 * @property {number} slot
 * @property {boolean} absolute whether x, y and z are new coordinates, or are to be added
 * @property {number} x
 * @property {number} y
 * @property {number} z
 * @property {number | null} rotation
 */

/** @typedef {ReturnType<typeof decode>} ToClient */

/**
 * @typedef {{type: "handshake", version: number}
 *   | {type: "pong", timestamp: bigint}
 *   | {type: "join", token: Uint8Array | null, credentials: Uint8Array}
 *   | {type: "leave"}
 *   | {type: "sync", stamp: number}
 *   | {type: "steer", entity: number, step: number, by: Pose}
 *   | {type: "seen", time: number}
 *   | {type: "claim" | "release", entity: number}
 *   | {type: "command", command: number, data: Uint8Array}
 *   | {type: "move", entity: number, pose: Pose}
 *   | {type: "rpc", entity: number, rpc: number, data: Uint8Array}} ToServer
 */

import { Reader, Writer } from "./bytes.js";

export const VERSION = 2;
export const MAX_PACKET = 16384;
export const FIRST_GAME_COMMAND = 128;

const [HANDSHAKE, COMMAND, RPC] = [0, 1, 2];
const [MOVE, OWNERSHIP] = [240, 241];
const REASONS = /** @type {const} */ ([
  "refused",
  "full",
  "malformed",
  "timedOut",
  "tooSlow",
  "kicked",
  "replaced",
  "stopping",
]);

/**
 * Reads a packet from the server. Its byte fields are views of `bytes`.
 * @param {Uint8Array} bytes
 * @throws {RangeError} if it is malformed
 */
export function decode(bytes) {
  const from = new Reader(bytes);
  const packet = readPacket(from);
  if (from.left > 0) throw new RangeError("a packet is too long");
  return packet;
}

/**
 * Writes a packet for the server.
 * @param {ToServer} packet
 */
export function encode(packet) {
  return writePacket(new Writer(), packet).finish();
}

/** @param {Reader} from */
function readPacket(from) {
  switch (from.u8()) {
    case HANDSHAKE:
      return /** @type {const} */ ({
        type: "answer",
        version: from.fixed32(),
        accepted: from.bool(),
      });
    case COMMAND:
      return readCommand(from, from.u8());
    case RPC:
      return readRpc(from, from.fixed32(), from.u8());
    default:
      throw new RangeError("unknown packet");
  }
}

/**
 * @template {string} Type
 * @template Fields
 * @param {Type} type
 * @param {Fields} fields
 */
function named(type, fields) {
  return { type, ...fields };
}

/**
 * @param {Reader} from
 * @param {number} command
 */
function readCommand(from, command) {
  switch (command) {
    case 0:
      return named("ping", { timestamp: from.fixed64() });
    case 10:
      return named("spawn", {
        entity: from.fixed32(),
        template: from.fixed32(),
        pose: readPose(from),
      });
    case 11:
      return named("destroy", { entity: from.fixed32() });
    case 16:
      return named("welcome", {
        client: from.var(),
        token: from.bytes(16),
        resumed: from.bool(),
        tick: from.var(),
        scale: from.var(),
      });
    case 17:
      return named("goodbye", { reason: REASONS[from.u8()] ?? "refused", text: from.text() });
    case 18:
      return named("clock", { stamp: from.var(), time: from.var() });
    case 19:
      return named("enter", {
        entity: from.var(),
        template: from.var(),
        slot: from.var(),
        x: from.zig(),
        y: from.zig(),
        z: from.zig(),
        rotation: from.u8(),
      });
    case 20:
      return named("moves", { time: from.var(), records: readRecords(from) });
    case 21:
      return named("property", { entity: from.var(), property: from.u8(), value: from.bytes() });
    case 22:
      return named("unset", { entity: from.var(), property: from.u8() });
    case 23:
      return named("correction", { entity: from.var(), step: from.var(), pose: readPose(from) });
    case 24:
      return named("loaded", {});
    case 25:
      return named("denied", { entity: from.var() });
    default:
      if (command < FIRST_GAME_COMMAND) throw new RangeError("unknown command");
      return named("command", { command, data: from.bytes() });
  }
}

/**
 * @param {Reader} from
 * @param {number} entity
 * @param {number} rpc
 */
function readRpc(from, entity, rpc) {
  if (rpc === MOVE) return named("move", { entity, pose: readPose(from) });
  if (rpc === OWNERSHIP) return named("ownership", { entity, owned: from.bool() });
  return named("rpc", { entity, rpc, data: from.bytes() });
}

/** @param {Reader} from */
function readRecords(from) {
  /** @type {MoveRecord[]} */
  const records = [];
  for (let slot = 0; from.left > 0; slot++) {
    const flags = from.u8();
    const isLong = (flags & 4) !== 0;
    const short = isLong ? 0 : flags | (from.u8() << 8) | (from.u8() << 16);
    const x = isLong ? (flags & 16 ? from.zig() : 0) : (short << 22) >> 25;
    const y = isLong ? (flags & 32 ? from.zig() : 0) : (short << 15) >> 25;
    const z = isLong ? (flags & 64 ? from.zig() : 0) : (short << 8) >> 25;
    const rotation = flags & 2 ? from.u8() : null;
    if (flags & 1) slot += from.var();
    records.push({ slot, absolute: isLong && (flags & 8) !== 0, x, y, z, rotation });
  }
  return records;
}

/** @param {Reader} from */
function readPose(from) {
  return { x: from.f32(), y: from.f32(), z: from.f32(), rotation: from.u8() };
}

/**
 * @param {Writer} to
 * @param {ToServer} packet
 */
function writePacket(to, packet) {
  const command = (/** @type {number} */ id) => to.u8(COMMAND).u8(id);
  switch (packet.type) {
    case "handshake":
      return to.u8(HANDSHAKE).fixed32(packet.version);
    case "pong":
      return command(0).fixed64(packet.timestamp);
    case "join":
      return command(16)
        .bool(packet.token !== null)
        .bytes(packet.token ?? [])
        .bytes(packet.credentials);
    case "leave":
      return command(17);
    case "sync":
      return command(18).var(packet.stamp);
    case "steer":
      return writePose(command(19).var(packet.entity).var(packet.step), packet.by);
    case "seen":
      return command(20).var(packet.time);
    case "claim":
      return command(21).var(packet.entity);
    case "release":
      return command(22).var(packet.entity);
    case "command":
      return command(packet.command).bytes(packet.data);
    case "move":
      return writePose(to.u8(RPC).fixed32(packet.entity).u8(MOVE), packet.pose);
    case "rpc":
      return to.u8(RPC).fixed32(packet.entity).u8(packet.rpc).bytes(packet.data);
  }
}

/**
 * @param {Writer} to
 * @param {Pose} pose
 */
function writePose(to, { x, y, z, rotation }) {
  return to.f32(x).f32(y).f32(z).u8(rotation);
}
