// One entity of a replica: its recent positions, its properties, and its prediction.

import { Property, idOn } from "./schema.js";

/** @import { MoveRecord, Pose } from "./wire.js" */

/** The positions kept for interpolation, which looks about two ticks back. */
const HISTORY = 16;
/** The steps kept for a Correction to be built on. */
const STEPS = 1024;

const bits = new Int32Array(1);
const float = new Float32Array(bits.buffer);

export class Entity {
  /** Whether this client owns it. */
  owned = false;
  /** Its values by property id. @type {Map<number, Uint8Array>} */
  properties = new Map();
  /** Where this client's own steering has put it, if it may steer it. @type {Pose | null} */
  predicted = null;
  /** The number by which Moves name it. */
  slot = 0;
  #scale;
  #coordinates = new Int32Array(3);
  /** @type {(Pose & {time: number})[]} */ #history = [];
  /** @type {{step: number, by: Pose}[]} */ #steps = [];

  /**
   * @param {number} id
   * @param {number} template
   * @param {number} scale
   */
  constructor(id, template, scale) {
    this.id = id;
    this.template = template;
    this.#scale = scale;
  }

  /**
   * Where the server last said that it is.
   * @returns {Pose}
   */
  get latest() {
    return this.#history[this.#history.length - 1];
  }

  /**
   * A property's bytes, if that belongs to its template and has been set.
   * @param {Property} property
   */
  get(property) {
    const id = idOn(Property, property, this.template);
    return id === undefined ? undefined : this.properties.get(id);
  }

  /**
   * Where to draw it: its prediction, or else where it was at that time of the server's clock.
   * The rotation is in 256ths of a turn, and need not be whole.
   * @param {number} time
   * @returns {Pose}
   */
  poseAt(time) {
    if (this.predicted) return this.predicted;
    const history = this.#history;
    let at = history.length - 1;
    while (at > 0 && history[at].time > time) at--;
    const [from, to] = [history[at], history[at + 1]];
    if (!to || time <= from.time || from.time === -Infinity) return from;
    const part = (time - from.time) / (to.time - from.time);
    const shortestTurn = ((to.rotation - from.rotation) << 24) >> 24;
    return {
      x: from.x + (to.x - from.x) * part,
      y: from.y + (to.y - from.y) * part,
      z: from.z + (to.z - from.z) * part,
      rotation: (from.rotation + shortestTurn * part + 256) % 256,
    };
  }

  /**
   * Takes an Enter.
   * @param {Pose & {slot: number}} enter
   */
  place({ slot, x, y, z, rotation }) {
    this.slot = slot;
    this.#coordinates.set([x, y, z]);
    this.#history = [this.#sample(-Infinity, rotation)];
  }

  /**
   * Takes a record of Moves.
   * @param {MoveRecord} record
   * @param {number} time
   * @param {number} tick
   */
  move({ absolute, x, y, z, rotation }, time, tick) {
    const [history, coordinates] = [this.#history, this.#coordinates];
    const last = history[history.length - 1];
    const wasAtRest = last.time < time - 1.5 * tick;
    if (wasAtRest) history.push({ ...last, time: time - tick });
    if (absolute) coordinates.fill(0);
    coordinates[0] += x;
    coordinates[1] += y;
    coordinates[2] += z;
    history.push(this.#sample(time, rotation ?? last.rotation));
    while (history.length > HISTORY) history.shift();
  }

  /**
   * Takes one of this client's own Steers.
   * @param {number} step
   * @param {Pose} by
   */
  steer(step, by) {
    if (this.#steps.push({ step, by }) > STEPS) this.#steps.shift();
    this.predicted &&= displaced(this.predicted, by);
  }

  /**
   * Takes a Correction.
   * @param {number} step
   * @param {Pose} pose
   */
  correct(step, pose) {
    this.#steps = this.#steps.filter((later) => later.step > step);
    this.predicted = this.#steps.reduce((from, { by }) => displaced(from, by), pose);
  }

  /**
   * @param {number} time
   * @param {number} rotation
   */
  #sample(time, rotation) {
    return { x: this.#position(0), y: this.#position(1), z: this.#position(2), rotation, time };
  }

  /** @param {number} axis */
  #position(axis) {
    bits[0] = this.#coordinates[axis];
    return this.#scale === 0 ? float[0] : bits[0] / this.#scale;
  }
}

/**
 * Adds in `f32`, as the server does, so that the two never drift apart.
 * @param {Pose} pose
 * @param {Pose} by
 */
function displaced(pose, by) {
  const sum = (/** @type {"x" | "y" | "z"} */ axis) =>
    Math.fround(pose[axis] + Math.fround(by[axis]));
  return { x: sum("x"), y: sum("y"), z: sum("z"), rotation: by.rotation };
}
