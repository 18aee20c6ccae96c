// Draws the field around the player's avatar.

import { AVATAR, nameOf } from "./game.js";

/** @import { Entity } from "../feed/client.js" */
/** @import { Game } from "./game.js" */
/** @typedef {{x: number, y: number}} Point */

const COLOUR = {
  outside: "#0c1f1a",
  field: "#164b38",
  bench: "#2a3550",
  grid: "#1d5944",
  wanderer: "#8fc7ab",
  own: "#f0c75e",
  it: "#ff5d4d",
  text: "#f4efe1",
};
/** How many units of the world the canvas's diagonal spans. */
const SPAN = 110;
const GRID = 10;
const SPEECH_MS = 5000;

export class Painter {
  /** Where the avatar was last drawn, in CSS pixels. */
  focus = { x: 0, y: 0 };
  #canvas;
  #pen;
  #size = { x: 1, y: 1 };
  #origin = { x: 0, y: 0 };
  /** Pixels to a unit. */
  #zoom = 1;
  /** @type {WeakMap<Entity, {text: string, until: number}>} */
  #speech = new WeakMap();

  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    this.#canvas = canvas;
    this.#pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d", { alpha: false }));
    new ResizeObserver(
      () => (this.#size = { x: canvas.clientWidth, y: canvas.clientHeight }),
    ).observe(canvas);
  }

  /**
   * @param {Entity} entity
   * @param {string} text
   */
  showSpeech(entity, text) {
    this.#speech.set(entity, { text, until: performance.now() + SPEECH_MS });
  }

  /** @param {Game} game */
  paint(game) {
    this.#frame(game);
    this.#ground(game);
    const { it, pet, prey, avatar } = game;
    for (const entity of game.feed.entities.values()) {
      if (entity.template === AVATAR) continue;
      const pose = game.poseOf(entity);
      const colour = entity === it ? COLOUR.it : entity === pet ? COLOUR.own : COLOUR.wanderer;
      this.#dart(
        this.#onCanvas(pose),
        pose.rotation,
        this.#zoom * (entity === it ? 1.1 : 0.6),
        colour,
      );
    }
    if (it) this.#markIt(this.#onCanvas(game.poseOf(it)), game.field.reach);
    if (prey) this.#ring(this.#onCanvas(game.poseOf(prey)), 1.4, COLOUR.text);
    for (const player of game.players) {
      const colour =
        player === avatar ? COLOUR.own : `hsl(${170 + ((player.id * 47) % 150)} 75% 72%)`;
      this.#player(game, player, player === it ? COLOUR.it : colour);
    }
  }

  /**
   * Sizes the canvas, and follows the avatar as far as the field's edges allow.
   * @param {Game} game
   */
  #frame(game) {
    const [canvas, size, density] = [this.#canvas, this.#size, Math.min(devicePixelRatio, 2)];
    const [width, height] = [Math.round(size.x * density), Math.round(size.y * density)];
    if (canvas.width !== width || canvas.height !== height)
      Object.assign(canvas, { width, height });
    this.#pen.setTransform(density, 0, 0, density, 0, 0);
    this.#zoom = Math.hypot(size.x, size.y) / SPAN;
    const avatar = game.avatar ? game.poseOf(game.avatar) : { x: 0, y: 0 };
    for (const axis of /** @type {const} */ (["x", "y"])) {
      const slack = Math.max(0, game.field.half - size[axis] / this.#zoom / 4);
      this.#origin[axis] = size[axis] / 2 - clamp(avatar[axis], -slack, slack) * this.#zoom;
    }
    this.focus = this.#onCanvas(avatar);
  }

  /** @param {Game} game */
  #ground({ field: { half }, resting }) {
    const [pen, side] = [this.#pen, 2 * half * this.#zoom];
    const corner = this.#onCanvas({ x: -half, y: -half });
    pen.fillStyle = COLOUR.outside;
    pen.fillRect(0, 0, this.#size.x, this.#size.y);
    pen.fillStyle = resting ? COLOUR.bench : COLOUR.field;
    pen.fillRect(corner.x, corner.y, side, side);
    pen.fillStyle = COLOUR.grid;
    for (let offset = 0; offset <= side; offset += GRID * this.#zoom) {
      pen.fillRect(corner.x + offset - 1, corner.y, 2, side);
      pen.fillRect(corner.x, corner.y + offset - 1, side, 2);
    }
  }

  /**
   * Rings whoever is it, or points to them from the edge.
   * @param {Point} at
   * @param {number} reach
   */
  #markIt(at, reach) {
    const edge = { x: clamp(at.x, 18, this.#size.x - 18), y: clamp(at.y, 18, this.#size.y - 18) };
    if (edge.x === at.x && edge.y === at.y) return this.#ring(at, reach, COLOUR.it);
    this.#dart(
      edge,
      (Math.atan2(at.y - this.focus.y, at.x - this.focus.x) * 128) / Math.PI,
      14,
      COLOUR.it,
    );
  }

  /**
   * @param {Game} game
   * @param {Entity} player
   * @param {string} colour
   */
  #player(game, player, colour) {
    const [pen, zoom, pose] = [this.#pen, this.#zoom, game.poseOf(player)];
    const at = this.#onCanvas(pose);
    if (!this.#shows(at, 150)) return;
    pen.fillStyle = colour;
    pen.beginPath();
    pen.arc(at.x, at.y, 1.1 * zoom, 0, 2 * Math.PI);
    pen.fill();
    this.#dart(at, pose.rotation, 0.7 * zoom, COLOUR.outside);
    Object.assign(pen, {
      font: "bold 14px sans-serif",
      textAlign: "center",
      fillStyle: COLOUR.text,
    });
    pen.fillText(nameOf(player) ?? "", at.x, at.y + 1.1 * zoom + 16, 160);

    const speech = this.#speech.get(player);
    if (!speech || speech.until < performance.now()) return;
    const text = speech.text.replace(/^(.{32}).+/su, "$1…");
    const [width, top] = [pen.measureText(text).width + 16, at.y - 1.1 * zoom - 32];
    pen.beginPath();
    pen.roundRect(at.x - width / 2, top, width, 25, 10);
    pen.fill();
    pen.fillStyle = COLOUR.outside;
    pen.fillText(text, at.x, top + 17);
  }

  /**
   * @param {Point} at
   * @param {number} rotation in 256ths of a turn
   * @param {number} size in pixels
   * @param {string} colour
   */
  #dart(at, rotation, size, colour) {
    if (!this.#shows(at, size)) return;
    const [pen, angle] = [this.#pen, (rotation * Math.PI) / 128];
    const [x, y] = [Math.cos(angle) * size, Math.sin(angle) * size];
    pen.fillStyle = colour;
    pen.beginPath();
    pen.moveTo(at.x + x, at.y + y);
    pen.lineTo(at.x - 0.7 * x - 0.65 * y, at.y - 0.7 * y + 0.65 * x);
    pen.lineTo(at.x - 0.7 * x + 0.65 * y, at.y - 0.7 * y - 0.65 * x);
    pen.fill();
  }

  /**
   * @param {Point} at
   * @param {number} radius in units
   * @param {string} colour
   */
  #ring(at, radius, colour) {
    const pen = Object.assign(this.#pen, { strokeStyle: colour, lineWidth: 2 });
    pen.beginPath();
    pen.arc(at.x, at.y, radius * this.#zoom, 0, 2 * Math.PI);
    pen.stroke();
  }

  /** @param {Point} point */
  #onCanvas({ x, y }) {
    return { x: this.#origin.x + x * this.#zoom, y: this.#origin.y + y * this.#zoom };
  }

  /**
   * @param {Point} at
   * @param {number} margin
   */
  #shows({ x, y }, margin) {
    return x > -margin && y > -margin && x < this.#size.x + margin && y < this.#size.y + margin;
  }
}

/**
 * @param {number} value
 * @param {number} least
 * @param {number} most
 */
function clamp(value, least, most) {
  return Math.max(least, Math.min(most, value));
}
