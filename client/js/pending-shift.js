import { addScaled, ZERO } from "./geometry.js";

/** @import { Vec } from "./types.js" */

/** A shift is spread over this many milliseconds, so that one for each tick adds up to a steady pull. */
const SPREAD = 100;

/**
 * The server corrects or pushes a walking player by a shift: an offset to add to its position. A shift is applied a
 * little at a time, and this holds the part that is still to be applied.
 */
export class PendingShift {
  /** @type {Vec} */
  left = ZERO;
  /** The reason for the latest shift. */
  reason = "";
  #at = 0;
  #until = 0;
  #now;

  /** @param {() => number} now */
  constructor(now) {
    this.#now = now;
  }

  get pending() {
    return this.left !== ZERO;
  }

  /**
   * @param {Vec} shift
   * @param {string} reason
   */
  add(shift, reason) {
    if (!this.pending) this.#at = this.#now();
    this.#until = this.#now() + SPREAD;
    this.left = addScaled(this.left, shift, 1);
    this.reason = reason;
  }

  /** @returns {Vec | undefined} The part that has fallen due since the last call, if there is one. */
  take() {
    const now = this.#now();
    if (!this.pending || now === this.#at) return undefined;
    const share = Math.min(1, (now - this.#at) / (this.#until - this.#at));
    const part = addScaled(ZERO, this.left, share);
    this.left = share === 1 ? ZERO : addScaled(this.left, part, -1);
    this.#at = now;
    return part;
  }

  clear() {
    this.left = ZERO;
  }
}
