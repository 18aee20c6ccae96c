// A connection to the tarot server that notices when it is dead, and dials again.

import { retryDelay } from "../common/dial.js";

/** How long the server may be silent before it is pinged, and then before it is given up. */
const PATIENCE_MS = 8000;

/**
 * @typedef {object} Listener
 * @property {(text: string) => void} line
 * @property {() => void} lost
 */

export class Link {
  #url;
  #listener;
  /** @type {WebSocket | null} */
  #socket = null;
  #timer = 0;
  #failures = 0;
  #stopped = false;

  /**
   * @param {string} url
   * @param {Listener} listener
   */
  constructor(url, listener) {
    this.#url = url;
    this.#listener = listener;
    addEventListener("offline", () => this.#probe());
    addEventListener("online", () => this.#probe());
    document.addEventListener("visibilitychange", () => document.hidden || this.#probe());
    this.dial();
  }

  dial() {
    this.stop();
    this.#stopped = false;
    this.#socket = new WebSocket(this.#url);
    this.#socket.onclose = () => this.#lose();
    this.#socket.onmessage = ({ data }) => {
      this.#after(PATIENCE_MS, () => this.#probe());
      this.#listener.line(String(data));
    };
    this.#after(PATIENCE_MS, () => this.#lose());
  }

  /** Hangs up, until {@link dial}. */
  stop() {
    clearTimeout(this.#timer);
    if (this.#socket) this.#socket.onclose = this.#socket.onmessage = null;
    this.#socket?.close();
    this.#socket = null;
    this.#stopped = true;
  }

  /** The server has let us in, so the next loss is retried quickly. */
  admitted() {
    this.#failures = 0;
  }

  /** @param {string} line */
  send(line) {
    if (this.#socket?.readyState === WebSocket.OPEN) this.#socket.send(line);
  }

  #probe() {
    if (this.#stopped) return;
    if (!this.#socket) return this.dial();
    this.send("ASK_ping");
    this.#after(PATIENCE_MS, () => this.#lose());
  }

  #lose() {
    this.stop();
    this.#stopped = false;
    this.#after(retryDelay(this.#failures++), () => this.dial());
    this.#listener.lost();
  }

  /**
   * @param {number} delay
   * @param {() => void} action
   */
  #after(delay, action) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(action, delay);
  }
}
