import { encodeReport } from "./encode.js";

/** @import { Avatar } from "./avatar.js" */
/** @import { Clock } from "./clock.js" */
/** @import { Snapshot } from "./decode.js" */

/** The time between reports with nothing to say, in milliseconds. */
const KEEP_ALIVE = 200;

/** Records what one attachment has applied, and decides when to say so. */
export class Reporter {
  #acks;
  #owed = false;
  /** The send tick of the last report. */
  #tick = Number.NEGATIVE_INFINITY;

  /** @param {number} epoch */
  constructor(epoch) {
    this.#acks = { epoch, snapshot: 0, history: 0, frame: 0 };
  }

  /** @param {number} tick */
  frame(tick) {
    this.#acks.frame = tick;
    this.#owed = true;
  }

  /**
   * @param {Snapshot} snapshot
   * @returns {boolean} False if it is late or a duplicate, and must be dropped.
   */
  snapshot({ tick, records, self }) {
    const acks = this.#acks;
    const gap = tick - acks.snapshot;
    if (gap <= 0) return false;
    // Shifts count modulo 32, hence two of them.
    acks.history = acks.snapshot === 0 || gap > 32 ? 0 : (((acks.history << 1) | 1) << (gap - 1)) >>> 0;
    acks.snapshot = tick;
    this.#owed ||= records.length > 0 || self !== undefined;
    return true;
  }

  /**
   * @param {Clock} clock
   * @param {Avatar} avatar
   * @returns {Uint8Array | undefined} A report, at most once a tick.
   */
  poll(clock, avatar) {
    const tick = Math.floor(clock.sendTick());
    if (tick === this.#tick) return undefined;
    const body = avatar.report();
    // The clock can jump either way.
    if (!body && !this.#owed && Math.abs(tick - this.#tick) * clock.tickTime < KEEP_ALIVE) return undefined;
    this.#tick = tick;
    this.#owed = false;
    return encodeReport(this.#acks, body);
  }
}
