// The feed's numbers and text as bytes, for packets and for a game's own values alike.

const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
const encoder = new TextEncoder();
const scratch = new DataView(new ArrayBuffer(8));

/** Reads fields in order. Past the end it throws a RangeError. */
export class Reader {
  #view;
  #at = 0;

  /** @param {Uint8Array} bytes */
  constructor(bytes) {
    this.#view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  /** How many bytes are unread. */
  get left() {
    return this.#view.byteLength - this.#at;
  }

  u8() {
    return this.#view.getUint8(this.#skip(1));
  }

  bool() {
    return this.u8() !== 0;
  }

  /** Four bytes, as a packet's own header has them. Postcard has no such number. */
  fixed32() {
    return this.#view.getInt32(this.#skip(4), true);
  }

  /** Likewise, eight. */
  fixed64() {
    return this.#view.getBigInt64(this.#skip(8), true);
  }

  f32() {
    return this.#view.getFloat32(this.#skip(4), true);
  }

  /** An unsigned number of any width, exact up to 2⁵³. */
  var() {
    for (let value = 0, weight = 1; ; weight *= 128) {
      const byte = this.u8();
      value += (byte & 127) * weight;
      if (byte < 128) return value;
    }
  }

  /** A signed 32-bit number. */
  zig() {
    const value = this.var();
    return (value >>> 1) ^ -(value & 1);
  }

  /** Postcard's `i16` or `i32`, which is a `zig`. */
  i32() {
    return this.zig();
  }

  /** Postcard's `i64`. */
  i64() {
    for (let value = 0n, shift = 0n; shift < 64n; shift += 7n) {
      const byte = this.u8();
      value |= BigInt(byte & 127) << shift;
      if (byte < 128) return (value >> 1n) ^ -(value & 1n);
    }
    throw new RangeError("a number is too long");
  }

  /** A view of the next `length` bytes, or of all that is left. */
  bytes(length = this.left) {
    return new Uint8Array(this.#view.buffer, this.#view.byteOffset + this.#skip(length), length);
  }

  /** The next `length` bytes as UTF-8, or all that is left. */
  text(length = this.left) {
    return decoder.decode(this.bytes(length));
  }

  /** @param {number} length */
  #skip(length) {
    if (length > this.left) throw new RangeError("a packet is cut short");
    return (this.#at += length) - length;
  }
}

/** Writes fields in order. Calls chain. */
export class Writer {
  /** @type {number[]} */
  #bytes = [];

  /** @param {number} value */
  u8(value) {
    this.#bytes.push(value);
    return this;
  }

  /** @param {boolean} value */
  bool(value) {
    return this.u8(Number(value));
  }

  /** @param {number} value */
  fixed32(value) {
    scratch.setInt32(0, value, true);
    return this.bytes(new Uint8Array(scratch.buffer, 0, 4));
  }

  /** @param {bigint} value */
  fixed64(value) {
    scratch.setBigInt64(0, value, true);
    return this.bytes(new Uint8Array(scratch.buffer));
  }

  /** @param {number} value */
  f32(value) {
    scratch.setFloat32(0, value, true);
    return this.bytes(new Uint8Array(scratch.buffer, 0, 4));
  }

  /** @param {number} value a whole number from 0 to 2⁵³ */
  var(value) {
    if (!Number.isSafeInteger(value) || value < 0) throw new RangeError(`${value} is no var`);
    for (; value >= 128; value = Math.floor(value / 128)) this.u8(128 + (value % 128));
    return this.u8(value);
  }

  /** @param {number} value a signed 32-bit number */
  zig(value) {
    return this.var(((value << 1) ^ (value >> 31)) >>> 0);
  }

  /** @param {number} value */
  i32(value) {
    return this.zig(value);
  }

  /** @param {bigint} value */
  i64(value) {
    let left = BigInt.asUintN(64, (value << 1n) ^ (value >> 63n));
    for (; left >= 128n; left >>= 7n) this.u8(128 + Number(left & 127n));
    return this.u8(Number(left));
  }

  /** @param {Iterable<number>} bytes */
  bytes(bytes) {
    for (const byte of bytes) this.u8(byte);
    return this;
  }

  /** @param {string} text written as UTF-8, with no length before it */
  text(text) {
    return this.bytes(encoder.encode(text));
  }

  finish() {
    return Uint8Array.from(this.#bytes);
  }
}
