// A game's RPCs and properties. Each template counts its own from 0, so an id means nothing by
// itself, and a game names one by a declaration that knows its templates.

/** @import { ToClient } from "./wire.js" */

class Declaration {
  #templates;

  /**
   * @param {number[]} templates the numbers of the templates that it belongs to
   * @param {number} id
   * @param {number} highestId
   */
  constructor(templates, id, highestId) {
    if (!Number.isInteger(id) || id < 0 || id > highestId)
      throw new RangeError(`${id} is not from 0 to ${highestId}`);
    this.#templates = new Set(templates);
    this.id = id;
  }

  /** @param {number | undefined} template */
  belongsTo(template) {
    return template !== undefined && this.#templates.has(template);
  }
}

/** A method of an entity. */
export class Rpc extends Declaration {
  /**
   * @param {number[]} templates
   * @param {number} id from 0 to 239
   */
  constructor(templates, id) {
    super(templates, id, 239);
  }
}

/** A value of an entity, which only the server sets. */
export class Property extends Declaration {
  /**
   * @param {number[]} templates
   * @param {number} id from 0 to 255
   */
  constructor(templates, id) {
    super(templates, id, 255);
  }
}

/**
 * The id of a declaration on an entity of `template`, if it belongs there.
 * @param {typeof Rpc | typeof Property} Kind
 * @param {Rpc | Property} declaration
 * @param {number | undefined} template
 * @throws {TypeError} if it is not of that kind
 */
export function idOn(Kind, declaration, template) {
  if (!(declaration instanceof Kind))
    throw new TypeError(`expected a declared ${Kind.name}: new ${Kind.name}([template], id)`);
  return declaration.belongsTo(template) ? declaration.id : undefined;
}

/**
 * A packet as a game gets it: one with an RPC's or a property's id can be asked by declaration.
 * @param {ToClient} packet
 * @param {number | undefined} template that of its entity
 */
export function forGame(packet, template) {
  switch (packet.type) {
    case "rpc": {
      const args = (/** @type {Rpc} */ rpc) =>
        idOn(Rpc, rpc, template) === packet.rpc ? packet.data : undefined;
      return { ...packet, args };
    }
    case "property":
    case "unset": {
      const is = (/** @type {Property} */ property) =>
        idOn(Property, property, template) === packet.property;
      return { ...packet, is };
    }
    default:
      return packet;
  }
}
