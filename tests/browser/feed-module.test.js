// The feed's module by itself, with no browser: the shared vectors, interpolation and prediction.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { Reader, Writer } from "../../examples/web/feed/bytes.js";
import { Feed, Property, Rpc } from "../../examples/web/feed/client.js";
import { Replica } from "../../examples/web/feed/replica.js";
import { decode, encode } from "../../examples/web/feed/wire.js";

/** @import { Entity } from "../../examples/web/feed/entity.js" */
/** @import { MoveRecord } from "../../examples/web/feed/wire.js" */

const VECTORS = JSON.parse(readFileSync(new URL("../vectors/feed.json", import.meta.url), "utf8"));
const TICK = 50_000;

/** @param {string} hex */
function bytesOf(hex) {
  return Uint8Array.from(Buffer.from(hex.replaceAll(" ", ""), "hex"));
}

/** @param {number[]} triple */
function axes([x, y, z]) {
  return { x, y, z };
}

/**
 * A vector's packet, which is written as Rust has it, in the module's own form.
 * @param {any} vector
 */
function packetOf({ packet, records }) {
  const [name, fields] = typeof packet === "string" ? [packet, {}] : Object.entries(packet)[0];
  const { pose, placement, by, rotation, reason, timestamp, ...rest } = fields;
  for (const [key, value] of Object.entries(rest)) {
    if (Array.isArray(value)) rest[key] = Uint8Array.from(value);
  }
  const record = (/** @type {any} */ { coordinates, ...others }) => ({
    ...others,
    ...axes(coordinates),
  });
  return {
    type: name === "HandshakeAnswer" ? "answer" : name.toLowerCase(),
    ...rest,
    ...(pose && { pose: { ...axes(pose.position), rotation: pose.rotation } }),
    ...(by && { by: { ...axes(by), rotation } }),
    ...(placement && record(placement)),
    ...(records && { records: records.map(record) }),
    ...(reason && { reason: reason[0].toLowerCase() + reason.slice(1) }),
    ...(timestamp && { timestamp: BigInt(timestamp) }),
  };
}

/** A replica with entity 7 in slot 0, at the origin. */
function world(scale = 64) {
  const replica = new Replica();
  const token = new Uint8Array(16);
  replica.apply({ type: "welcome", client: 1, token, resumed: false, tick: TICK, scale }, 0);
  const enter = (/** @type {number} */ entity, /** @type {number} */ slot) =>
    replica.apply({ type: "enter", entity, template: 2, slot, x: 0, y: 0, z: 0, rotation: 250 }, 0);
  const move = (/** @type {number} */ time, /** @type {Partial<MoveRecord>} */ record) => {
    const still = { slot: 0, absolute: false, x: 0, y: 0, z: 0, rotation: null };
    replica.apply({ type: "moves", time, records: [{ ...still, ...record }] }, 0);
  };
  enter(7, 0);
  return { replica, enter, move, entity: /** @type {Entity} */ (replica.entities.get(7)) };
}

test("packets are written and read as the vectors say", () => {
  const { toServer, toClient, malformedToClient } = VECTORS;
  assert.ok(toServer.length && toClient.length && malformedToClient.length);
  for (const vector of toServer) assert.deepEqual(encode(packetOf(vector)), bytesOf(vector.hex));
  for (const vector of toClient) assert.deepEqual(decode(bytesOf(vector.hex)), packetOf(vector));
  for (const { hex } of malformedToClient)
    assert.throws(() => decode(bytesOf(hex)), RangeError, hex);
});

test("a game's own values come back as they were written", () => {
  const to = new Writer()
    .var(2 ** 53 - 1)
    .zig(-(2 ** 31))
    .zig(2 ** 31 - 1)
    .i32(-2)
    .text("\ufeffé");
  const from = new Reader(to.finish());
  assert.deepEqual(
    [from.var(), from.zig(), from.zig(), from.i32(), from.text()],
    [2 ** 53 - 1, -(2 ** 31), 2 ** 31 - 1, -2, "\ufeffé"],
  );
  assert.throws(() => new Writer().var(-1), RangeError);
});

test("signed numbers are laid out as postcard has them", () => {
  const narrow = { "05": -3, "80 01": 64, "ff ff ff ff 0f": -(2 ** 31) };
  for (const [hex, value] of Object.entries(narrow)) {
    assert.equal(new Reader(bytesOf(hex)).i32(), value);
    assert.deepEqual(new Writer().i32(value).finish(), bytesOf(hex));
  }
  const wide = {
    "05": -3n,
    "fe ff ff ff ff ff ff ff ff 01": 2n ** 63n - 1n,
    "ff ff ff ff ff ff ff ff ff 01": -(2n ** 63n),
  };
  for (const [hex, value] of Object.entries(wide)) {
    assert.equal(new Reader(bytesOf(hex)).i64(), value);
    assert.deepEqual(new Writer().i64(value).finish(), bytesOf(hex));
  }
});

test("an RPC or a property is never taken for that of another template", () => {
  const { replica, entity } = world();
  const bytes = Uint8Array.of(1);
  const rpcs = [new Rpc([2], 0), new Rpc([3], 0), new Rpc([2], 1)];
  const call = replica.apply({ type: "rpc", entity: 7, rpc: 0, data: bytes }, 0);
  assert.ok(call.type === "rpc");
  assert.deepEqual(rpcs.map(call.args), [bytes, undefined, undefined]);

  const [own, foreign] = [new Property([1, 2], 0), new Property([3], 0)];
  const change = replica.apply({ type: "property", entity: 7, property: 0, value: bytes }, 0);
  assert.ok(change.type === "property");
  assert.deepEqual([change.is(own), change.is(foreign)], [true, false]);
  assert.deepEqual([entity.get(own), entity.get(foreign)], [bytes, undefined]);

  const send = (/** @type {any} */ rpc) => () => Feed.prototype.call.call({}, entity, rpc);
  assert.throws(send(rpcs[1]), /template 2 has no such RPC/);
  for (const other of [0, own]) assert.throws(send(other), /expected a declared Rpc/);
});

test("ids and bytes can be read without a declaration", () => {
  const { replica, entity } = world();
  const bytes = Uint8Array.of(1);
  const call = replica.apply({ type: "rpc", entity: 7, rpc: 4, data: bytes }, 0);
  assert.deepEqual(call.type === "rpc" && [call.rpc, call.data], [4, bytes]);
  const set = replica.apply({ type: "property", entity: 7, property: 5, value: bytes }, 0);
  assert.deepEqual(set.type === "property" && [set.property, set.value], [5, bytes]);
  assert.deepEqual([...entity.properties], [[5, bytes]]);
  const unset = replica.apply({ type: "unset", entity: 7, property: 5 }, 0);
  assert.equal(unset.type === "unset" && unset.property, 5);
  assert.equal(entity.properties.size, 0);
});

test("an entity glides between ticks, turns the short way, and starts from where it rested", () => {
  const { entity, move } = world();
  move(10 * TICK, { x: 64, rotation: 6 });
  move(11 * TICK, { x: 128 });
  move(20 * TICK, { x: -64 });
  const ticks = [0, 9, 9.5, 10, 10.25, 11, 19, 19.5, 20, Infinity];
  assert.deepEqual(
    ticks.map((tick) => entity.poseAt(tick * TICK).x),
    [0, 0, 0.5, 1, 1.5, 3, 3, 2.5, 2, 2],
  );
  assert.equal(entity.poseAt(9.75 * TICK).rotation, 3);
});

test("coordinates wrap, and with a scale of 0 are the bits of a float", () => {
  const [scaled, exact] = [world(1), world(0)];
  scaled.move(TICK, { x: 2 ** 31 - 1, absolute: true });
  scaled.move(2 * TICK, { x: 1 });
  exact.move(TICK, { y: 0x3fc00000, absolute: true });
  assert.deepEqual([scaled.entity.latest.x, exact.entity.latest.y], [-(2 ** 31), 1.5]);
});

test("a slot names whichever entity entered it last", () => {
  const { replica, entity, enter, move } = world(1);
  enter(8, 0);
  enter(7, 1);
  move(TICK, { slot: 0, x: 8 });
  move(TICK, { slot: 1, x: 7 });
  assert.deepEqual([entity.latest.x, replica.entities.get(8)?.latest.x], [7, 8]);
  replica.apply({ type: "destroy", entity: 7 }, 0);
  assert.deepEqual([...replica.entities.keys()], [8]);
});

test("a correction keeps the steps that the server has yet to read", () => {
  const { replica, entity } = world();
  const at = (/** @type {number} */ x) => ({ x, y: 0, z: 0, rotation: 0 });
  replica.apply({ type: "ownership", entity: 7, owned: true }, 0);
  replica.apply({ type: "correction", entity: 7, step: 0, pose: at(10) }, 0);
  [1, 2, 4].forEach((x, index) => entity.steer(index + 1, at(x)));
  assert.equal(entity.poseAt(0).x, 17);
  replica.apply({ type: "correction", entity: 7, step: 1, pose: at(100) }, 0);
  assert.equal(entity.poseAt(0).x, 106);
  replica.apply({ type: "ownership", entity: 7, owned: false }, 0);
  assert.equal(entity.poseAt(0).x, 0);
});

test("the view trails the best Clock by two ticks, and eases into a better one", () => {
  const { replica } = world();
  assert.equal(replica.viewTime(0), Infinity);
  replica.apply({ type: "clock", stamp: 0, time: 9_000_000 }, 80_000);
  assert.equal(replica.viewTime(80_000), 9_000_000 - 2 * TICK);
  replica.apply({ type: "clock", stamp: 0, time: 9_000_000 }, 100_000);
  assert.equal(replica.viewTime(100_000), 9_020_000 - 2 * TICK, "a slower sample is ignored");
  replica.apply({ type: "clock", stamp: 100_000, time: 9_070_000 }, 120_000);
  assert.equal(replica.viewTime(120_000), 9_041_000 - 2 * TICK);
  assert.equal(replica.viewTime(1_120_000), 10_070_000 - 2 * TICK);
});
