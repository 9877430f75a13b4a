// The binary notation of docs/protocol.md.

import { VicinityError } from "./errors.js";

const encoder = new TextEncoder();
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

/** @param {string} text */
export const utf8 = (text) => encoder.encode(text);

/** @param {string} problem */
export const malformed = (problem) => new VicinityError("bad_message", `malformed message: ${problem}`);

/** Throws `bad_message` rather than read past its end. */
export class Reader {
  #bytes;
  #at = 0;

  /** @param {Uint8Array} bytes */
  constructor(bytes) {
    this.#bytes = bytes;
  }

  get done() {
    return this.#at === this.#bytes.length;
  }

  u8() {
    const byte = this.#bytes[this.#at];
    if (byte === undefined) throw malformed("it ends early");
    this.#at++;
    return byte;
  }

  uv() {
    let value = 0;
    for (let scale = 1; scale < 2 ** 56; scale *= 128) {
      const byte = this.u8();
      value += (byte & 127) * scale;
      if (value > Number.MAX_SAFE_INTEGER) break;
      if (byte < 128) return value;
    }
    throw malformed("a varint is too large");
  }

  sv() {
    const value = this.uv();
    return value % 2 ? -(value + 1) / 2 : value / 2;
  }

  f32() {
    return this.#view(4).getFloat32(0, true);
  }

  f64() {
    return this.#view(8).getFloat64(0, true);
  }

  bytes() {
    return this.#take(this.uv());
  }

  str() {
    return decoder.decode(this.bytes());
  }

  /** @param {number} length */
  #take(length) {
    if (length > this.#bytes.length - this.#at) throw malformed("it ends early");
    this.#at += length;
    return this.#bytes.subarray(this.#at - length, this.#at);
  }

  /** @param {number} length */
  #view(length) {
    const bytes = this.#take(length);
    return new DataView(bytes.buffer, bytes.byteOffset, length);
  }
}

export class Writer {
  #bytes = new Uint8Array(128);
  #view = new DataView(this.#bytes.buffer);
  #length = 0;

  /** @param {number} value */
  u8(value) {
    const at = this.#grow(1);
    this.#bytes[at] = value;
    return this;
  }

  /** @param {number} value */
  u32(value) {
    const at = this.#grow(4);
    this.#view.setUint32(at, value, true);
    return this;
  }

  /** @param {number} value */
  uv(value) {
    let rest = value;
    for (; rest >= 128; rest = Math.floor(rest / 128)) this.u8(128 + (rest % 128));
    return this.u8(rest);
  }

  /** @param {number} value */
  f32(value) {
    const at = this.#grow(4);
    this.#view.setFloat32(at, value, true);
    return this;
  }

  /** @param {number} value */
  f64(value) {
    const at = this.#grow(8);
    this.#view.setFloat64(at, value, true);
    return this;
  }

  /** @param {Uint8Array} bytes Written with no length. */
  raw(bytes) {
    const at = this.#grow(bytes.length);
    this.#bytes.set(bytes, at);
    return this;
  }

  /** @param {Uint8Array} bytes */
  bytes(bytes) {
    return this.uv(bytes.length).raw(bytes);
  }

  /** @param {string} text */
  str(text) {
    return this.bytes(utf8(text));
  }

  /** @returns {Uint8Array} */
  finish() {
    return this.#bytes.slice(0, this.#length);
  }

  /**
   * @param {number} size
   * @returns {number} Where the new bytes start.
   */
  #grow(size) {
    this.#length += size;
    if (this.#length > this.#bytes.length) {
      const bytes = new Uint8Array(2 * this.#length);
      bytes.set(this.#bytes);
      this.#bytes = bytes;
      this.#view = new DataView(bytes.buffer);
    }
    return this.#length - size;
  }
}
