/** @import { CrowdTable } from "./crowd-table.js" */

/**
 * The entities within the view radius that are not among the nearest, and so are not in `room.entities`. The server
 * sends only a coarse position and one byte of appearance for each member.
 *
 * `slots`, `appearances` and `smoothed()` list the members in the same order, which changes as members come and go.
 * The arrays are reused, so get them again in each frame and do not change them.
 */
export class Crowd {
  #table;

  /**
   * A crowd comes from `room.crowd`.
   * @param {CrowdTable} table
   */
  constructor(table) {
    this.#table = table;
  }

  /** Keeps Vue from wrapping this object in a proxy, which could not reach the private fields. */
  get [Symbol.toStringTag]() {
    return "VicinityCrowd";
  }

  /**
   * How many members there are.
   * @returns {number}
   */
  get count() {
    return this.#table.list().slots.length;
  }

  /**
   * A number that identifies each member. It stays the same until the member leaves the room or the client reconnects.
   * @returns {Uint32Array}
   */
  get slots() {
    return this.#table.list().slots;
  }

  /**
   * The byte that the game has given each member.
   * @returns {Uint8Array}
   */
  get appearances() {
    return this.#table.list().appearances;
  }

  /**
   * Returns where to draw each member now, as x, y, z, x, y, z and so on.
   * @returns {Float32Array}
   */
  smoothed() {
    return this.#table.draw();
  }
}
