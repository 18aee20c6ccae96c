// A client's copy of the world, and its estimate of the server's clock. It does no I/O and reads
// no clock: packets and the time, in microseconds, are given to it.

import { Entity } from "./entity.js";
import { forGame } from "./schema.js";

/** @import { ToClient } from "./wire.js" */

/** How many of the latest Clocks the best is chosen from. */
const CLOCK_SAMPLES = 8;
/** A better estimate of the clock is eased in by this share of the time that passes. */
const SLEW = 0.05;
/** One that differs by more than this is taken at once. */
const LEAP = 250_000;

export class Replica {
  /** All that is in view, by id. @type {Map<number, Entity>} */
  entities = new Map();
  /** The latest round trip, in microseconds. @type {number | null} */
  roundTrip = null;
  /** @type {Map<number, Entity>} */ #slots = new Map();
  #tick = 0;
  #scale = 0;
  /** @type {{roundTrip: number, lead: number}[]} */ #clocks = [];
  /** What to add to our clock for the moment to draw. */
  #lead = { wanted: Infinity, shown: Infinity, at: 0 };

  /**
   * Takes a packet in, and returns it as a game gets it.
   * @param {ToClient} packet
   * @param {number} now
   */
  apply(packet, now) {
    const entity = "entity" in packet ? this.entities.get(packet.entity) : undefined;
    switch (packet.type) {
      case "welcome":
        [this.#tick, this.#scale, this.#clocks] = [packet.tick, packet.scale, []];
        this.#lead.wanted = Infinity;
        this.entities.clear();
        this.#slots.clear();
        break;
      case "clock":
        this.#setClock(now - packet.stamp, packet.time - now);
        break;
      case "enter": {
        const entered = entity ?? new Entity(packet.entity, packet.template, this.#scale);
        this.#vacate(entered);
        entered.place(packet);
        this.entities.set(entered.id, entered);
        this.#slots.set(entered.slot, entered);
        break;
      }
      case "destroy":
        if (entity) this.#vacate(entity);
        this.entities.delete(packet.entity);
        break;
      case "moves":
        for (const record of packet.records) {
          this.#slots.get(record.slot)?.move(record, packet.time, this.#tick);
        }
        break;
      case "property":
        entity?.properties.set(packet.property, packet.value);
        break;
      case "unset":
        entity?.properties.delete(packet.property);
        break;
      case "ownership":
        if (entity) [entity.owned, entity.predicted] = [packet.owned, null];
        break;
      case "correction":
        entity?.correct(packet.step, packet.pose);
        break;
    }
    return forGame(packet, entity?.template);
  }

  /**
   * The moment of the server's clock to draw: half a round trip and two ticks ago. Until the
   * first Clock it is Infinity, which draws the latest positions.
   * @param {number} now
   */
  viewTime(now) {
    const lead = this.#lead;
    const [error, most] = [lead.wanted - lead.shown, SLEW * Math.max(0, now - lead.at)];
    const eased = lead.shown + Math.max(-most, Math.min(most, error));
    [lead.shown, lead.at] = [Math.abs(error) < LEAP ? eased : lead.wanted, now];
    return now + lead.shown;
  }

  /**
   * @param {number} roundTrip
   * @param {number} lead the Clock's time less ours, which is already half a round trip late
   */
  #setClock(roundTrip, lead) {
    this.roundTrip = roundTrip;
    if (this.#clocks.push({ roundTrip, lead }) > CLOCK_SAMPLES) this.#clocks.shift();
    const best = this.#clocks.reduce((a, b) => (a.roundTrip < b.roundTrip ? a : b));
    this.#lead.wanted = best.lead - 2 * this.#tick;
  }

  /** @param {Entity} entity */
  #vacate(entity) {
    if (this.#slots.get(entity.slot) === entity) this.#slots.delete(entity.slot);
  }
}
