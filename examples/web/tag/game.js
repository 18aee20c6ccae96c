// The demo's game of tag, as a player's side sees it. Its numbers are in docs/feed-wire.md.

import { socketUrl } from "../common/dial.js";
import { Feed, Property, Reader, Rpc, Writer } from "../feed/client.js";

/** @import { Entity, Packet, Pose } from "../feed/client.js" */

export const AVATAR = 1;
const WANDERER = 2;
const PROPERTY = {
  name: new Property([AVATAR], 0),
  it: new Property([AVATAR, WANDERER], 1),
  score: new Property([AVATAR], 2),
  cloaks: new Property([AVATAR], 3),
};
const RPC = {
  say: new Rpc([AVATAR], 0),
  tag: new Rpc([AVATAR], 1),
  cloak: new Rpc([AVATAR], 2),
  missed: new Rpc([AVATAR], 3),
};
const COMMAND = { field: 128, tagged: 129, rest: 130 };
const CLAIM_RANGE = 6;
const MAX_SAY_BYTES = 200;
/** Steps are gathered for this long, so that a fast screen does not pass the server's rate. */
const STEP_MS = 30;

/**
 * @typedef {{type: "said", by: Entity, text: string}
 *   | {type: "tagged", by: Entity, target: Entity}
 *   | {type: "missed"}
 *   | {type: "goodbye", text: string}} News
 */

export class Game {
  field = { half: 0, speed: 0, reach: 0 };
  resting = false;
  /** The moment that is drawn. */
  time = Infinity;
  /** @type {Entity[]} */ players = [];
  /** @type {Entity | undefined} */ avatar;
  /** The wanderer that follows the avatar. @type {Entity | undefined} */ pet;
  /** @type {Entity | undefined} */ it;
  #tell;
  #unsent = { x: 0, y: 0, rotation: 0, ms: 0 };
  #isSurveyed = false;

  /**
   * @param {string} name
   * @param {(news: News) => void} tell
   */
  constructor(name, tell) {
    this.#tell = tell;
    this.feed = new Feed(socketUrl("feed"), {
      credentials: name,
      onPacket: (packet) => this.#hear(packet),
    });
  }

  /**
   * Plays one frame.
   * @param {number} now
   * @param {number} elapsed milliseconds since the last
   * @param {{x: number, y: number}} heading at most 1 long
   */
  advance(now, elapsed, heading) {
    this.time = this.feed.viewTime(now);
    if (!this.#isSurveyed) this.#survey();
    const [unsent, from] = [this.#unsent, this.avatar?.predicted];
    if (!this.avatar || !from || this.feed.state !== "live") return;
    const { half, speed } = this.field;
    for (const axis of /** @type {const} */ (["x", "y"])) {
      if (heading[axis] === 0) continue;
      const wanted = unsent[axis] + (heading[axis] * speed * elapsed) / 1000;
      unsent[axis] = Math.max(-half - from[axis], Math.min(half - from[axis], wanted));
      unsent.rotation = (Math.atan2(heading.y, heading.x) * 128) / Math.PI;
    }
    if ((unsent.ms += elapsed) < STEP_MS) return;
    if (unsent.x || unsent.y) this.feed.steer(this.avatar, unsent);
    unsent.x = unsent.y = unsent.ms = 0;
  }

  /**
   * @param {Entity} entity
   * @returns {Pose}
   */
  poseOf(entity) {
    const pose = entity.poseAt(this.time);
    if (entity !== this.avatar) return pose;
    return { ...pose, x: pose.x + this.#unsent.x, y: pose.y + this.#unsent.y };
  }

  /** Whom a tag would aim at. */
  get prey() {
    return this.it === this.avatar ? this.#nearest(this.field.reach, () => true) : undefined;
  }

  get adoptable() {
    return this.#nearest(CLAIM_RANGE, (entity) => entity.template !== AVATAR && entity !== this.it);
  }

  get cloaks() {
    return this.avatar?.get(PROPERTY.cloaks)?.[0] ?? 0;
  }

  tag() {
    const { avatar, prey } = this;
    if (avatar && prey)
      this.feed.call(avatar, RPC.tag, new Writer().var(prey.id).finish(), this.time);
  }

  cloak() {
    if (this.avatar) this.feed.call(this.avatar, RPC.cloak);
  }

  togglePet() {
    const { pet, adoptable } = this;
    if (pet) this.feed.release(pet);
    else if (adoptable) this.feed.claim(adoptable);
  }

  toggleRest() {
    this.resting = !this.resting;
    this.feed.command(COMMAND.rest, new Writer().bool(this.resting).finish());
  }

  /** @param {string} text cut to the whole characters that fit */
  say(text) {
    const bytes = new Uint8Array(MAX_SAY_BYTES);
    const { written } = new TextEncoder().encodeInto(text, bytes);
    if (this.avatar) this.feed.call(this.avatar, RPC.say, bytes.subarray(0, written));
  }

  /** @param {Packet} packet */
  #hear(packet) {
    const { entities } = this.feed;
    if (packet.type !== "moves") this.#isSurveyed = false;
    if (packet.type === "welcome" && !packet.resumed) this.resting = false;
    if (packet.type === "goodbye") this.#tell(packet);
    if (packet.type === "rpc") {
      const [by, said] = [entities.get(packet.entity), packet.args(RPC.say)];
      if (by && said) this.#tell({ type: "said", by, text: new Reader(said).text() });
      if (packet.args(RPC.missed)) this.#tell({ type: "missed" });
    }
    if (packet.type !== "command") return;
    const from = new Reader(packet.data);
    if (packet.command === COMMAND.field) {
      this.field = { half: from.f32(), speed: from.f32(), reach: from.f32() };
    } else if (packet.command === COMMAND.tagged) {
      const [by, target] = [entities.get(from.var()), entities.get(from.var())];
      if (by && target) this.#tell({ type: "tagged", by, target });
    }
  }

  #survey() {
    const all = [...this.feed.entities.values()];
    this.players = all.filter((entity) => entity.template === AVATAR);
    this.avatar = this.players.find((entity) => entity.owned);
    this.pet = all.find((entity) => entity.owned && entity.template !== AVATAR);
    this.it = all.find((entity) => entity.get(PROPERTY.it)?.[0]);
    this.#isSurveyed = true;
  }

  /**
   * @param {number} range
   * @param {(entity: Entity) => boolean} isWanted
   */
  #nearest(range, isWanted) {
    if (!this.avatar) return undefined;
    const here = this.poseOf(this.avatar);
    let nearest;
    for (const entity of this.feed.entities.values()) {
      const { x, y } = entity.poseAt(this.time);
      const distance = Math.hypot(x - here.x, y - here.y);
      if (distance <= range && entity !== this.avatar && isWanted(entity))
        [nearest, range] = [entity, distance];
    }
    return nearest;
  }
}

/**
 * Wanderers, and players of the feed's version 1, have none.
 * @param {Entity} entity
 */
export function nameOf(entity) {
  const bytes = entity.get(PROPERTY.name);
  return bytes && new Reader(bytes).text();
}

/** @param {Entity} entity */
export function scoreOf(entity) {
  const bytes = entity.get(PROPERTY.score);
  return bytes ? new Reader(bytes).var() : 0;
}
