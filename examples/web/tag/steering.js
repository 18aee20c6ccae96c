// Where the player wants to go: by the keys that are down, or towards a held finger or mouse.

import { isTyping } from "../common/dom.js";

/** By their place on the keyboard, so that WASD is ZQSD on a French one. */
const KEYS = {
  left: ["ArrowLeft", "KeyA"],
  right: ["ArrowRight", "KeyD"],
  up: ["ArrowUp", "KeyW"],
  down: ["ArrowDown", "KeyS"],
};
/** Nearer to the avatar than this, in pixels, a pointer asks for less than full speed. */
const FULL_SPEED_DISTANCE = 50;

export class Steering {
  /** @type {Set<string>} */ #held = new Set();
  /** @type {{x: number, y: number} | null} */ #pointer = null;

  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    addEventListener("keydown", (event) => {
      if (isTyping(event) || !Object.values(KEYS).flat().includes(event.code)) return;
      event.preventDefault();
      this.#held.add(event.code);
    });
    addEventListener("keyup", (event) => this.#held.delete(event.code));
    addEventListener("blur", () => this.#held.clear());

    const point = (/** @type {PointerEvent} */ event) => ({ x: event.offsetX, y: event.offsetY });
    canvas.onpointerdown = (event) => {
      canvas.setPointerCapture(event.pointerId);
      this.#pointer = point(event);
    };
    canvas.onpointermove = (event) => (this.#pointer &&= point(event));
    canvas.onlostpointercapture = () => (this.#pointer = null);
    canvas.oncontextmenu = (event) => event.preventDefault();
  }

  /**
   * A direction, at most 1 long.
   * @param {{x: number, y: number}} avatar where it is on the canvas
   */
  heading(avatar) {
    const isDown = (/** @type {string[]} */ codes) =>
      Number(codes.some((code) => this.#held.has(code)));
    const pointer = this.#pointer;
    const x = pointer
      ? (pointer.x - avatar.x) / FULL_SPEED_DISTANCE
      : isDown(KEYS.right) - isDown(KEYS.left);
    const y = pointer
      ? (pointer.y - avatar.y) / FULL_SPEED_DISTANCE
      : isDown(KEYS.down) - isDown(KEYS.up);
    const length = Math.max(1, Math.hypot(x, y));
    return { x: x / length, y: y / length };
  }
}
