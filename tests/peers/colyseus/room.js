// The game that is measured: entities that move at random.

import { Room } from "@colyseus/core";
import { Encoder, StateView, schema, t } from "@colyseus/schema";

const STEPS_A_UNIT = 64;
const SIDE = 200 * STEPS_A_UNIT;
const STRIDE = STEPS_A_UNIT / 2;
// Random numbers are drawn beforehand, as they are no part of a server's cost.
const DRAWS = 4096;

// Whole steps cost less to set and to encode than `t.quantized`, in the same bytes.
const Mote = schema({ x: t.int16(), y: t.int16(), z: t.int16(), rotation: t.uint8() }, "Mote");
const Shared = schema({ motes: t.map(Mote) }, "Shared");
const Viewed = schema({ motes: t.map(Mote).view() }, "Viewed");

/** @typedef {{clients: number, entities: number, oneIn: number, ownViews: boolean}} Work */

export class Swarm extends Room {
  /** @type {InstanceType<typeof Mote>[]} */
  #motes = [];
  /** @type {({x: number, y: number, z: number} | undefined)[]} */
  #draws = [];
  #ownViews = false;

  /** @param {Work} work */
  onCreate({ clients, entities, oneIn, ownViews }) {
    // A tick's patches for all views share this buffer, which is slow to grow.
    Encoder.BUFFER_SIZE = 32 * entities * (ownViews ? clients : 1);
    const state = ownViews ? new Viewed() : new Shared();
    this.#ownViews = ownViews;
    for (let id = 0; id < entities; id++) {
      const mote = new Mote({ x: below(SIDE), y: below(SIDE), z: 0, rotation: 0 });
      state.motes.set(String(id), mote);
      this.#motes.push(mote);
    }
    this.state = state;
    const step = () => below(2 * STRIDE + 1) - STRIDE;
    this.#draws = Array.from({ length: DRAWS }, () =>
      below(oneIn) === 0 ? { x: step(), y: step(), z: step() } : undefined,
    );
    // With a timestep and no patch rate, one timer both moves and sends.
    this.setTimestep(() => {});
    this.patchRate = null;
    this.setTimestep();
  }

  /** @param {import("@colyseus/core").Client} client */
  onJoin(client) {
    if (this.#ownViews) {
      client.view = new StateView();
      for (const mote of this.#motes) client.view.add(mote);
    }
  }

  /**
   * @param {number} ticks
   * @param {number} milliseconds Between two of them.
   * @returns {Promise<void>}
   */
  play(ticks, milliseconds) {
    return new Promise((resolve) => {
      this.setTimestep(() => {
        this.#move();
        this.broadcastPatch();
        if (--ticks === 0) {
          this.setTimestep();
          resolve();
        }
      }, milliseconds);
    });
  }

  /** What each client should hold. */
  poses() {
    return { motes: Object.fromEntries(this.#motes.map((mote, id) => [id, mote.toJSON()])) };
  }

  #move() {
    const start = below(DRAWS);
    const stride = below(DRAWS) | 1;
    for (let index = 0; index < this.#motes.length; index++) {
      const by = this.#draws[(start + index * stride) % DRAWS];
      if (by) {
        const mote = this.#motes[index];
        mote.x += by.x;
        mote.y += by.y;
        mote.z += by.z;
      }
    }
  }
}

/** @param {number} limit */
function below(limit) {
  return Math.floor(Math.random() * limit);
}
