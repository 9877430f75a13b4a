import { encodeReport, encodeShortReport, inputsThatFit } from "./encode.js";

/** @import { Avatar } from "./avatar.js" */
/** @import { Clock } from "./clock.js" */
/** @import { Snapshot } from "./decode.js" */
/** @import { Input, OwnedPose } from "./encode.js" */

/** The time between reports with nothing to say, in milliseconds. */
const KEEP_ALIVE = 200;

/** Records what one attachment has applied, and decides when to say so. */
export class Reporter {
  #acks;
  #short;
  #owed = false;
  /** The send tick of the last report. */
  #tick = Number.NEGATIVE_INFINITY;
  /** The number of the newest input in the last report. */
  #reportedInput = 0;
  /** The number of the oldest unacknowledged input, and the send tick since which it has been waited for. */
  #awaited = { number: 0, since: 0 };

  /**
   * @param {number} epoch
   * @param {boolean} short Whether the server takes short reports.
   */
  constructor(epoch, short) {
    this.#short = short;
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
   * @param {OwnedPose[]} [owned]
   * @returns {Uint8Array | undefined} A report, at most once a tick.
   */
  poll(clock, avatar, owned = []) {
    const tick = Math.floor(clock.sendTick());
    if (tick === this.#tick) return undefined;
    const body = avatar.report();
    const idle = !body && owned.length === 0 && !this.#owed;
    // The clock can jump either way.
    if (idle && Math.abs(tick - this.#tick) * clock.tickTime < KEEP_ALIVE) return undefined;
    this.#tick = tick;
    this.#owed = false;
    if (this.#short && body && "pose" in body && owned.length === 0) return encodeShortReport(this.#acks, body);
    if (!body || "pose" in body) return encodeReport(this.#acks, body, owned);
    return encodeReport(this.#acks, { inputs: this.#pick(body.inputs, clock) }, owned);
  }

  /**
   * Picks the inputs that have not been sent, and as many before them as fit. The server takes
   * inputs only in order, so when its acks stop, the client goes back to the oldest.
   * @param {Input[]} inputs The unacknowledged ones.
   * @param {Clock} clock
   */
  #pick(inputs, clock) {
    const first = inputs[0]?.number ?? 0;
    // Going back holds up only inputs that are still to be sent. Without any, the round trip is not
    // waited for: after an outage, the last pings may have taken as long as the outage.
    const hasUnsent = this.#reportedInput < first + inputs.length - 1;
    const timeout = 3 * clock.interval + (hasUnsent ? clock.roundTrip : 0);
    const overdue = first === this.#awaited.number && Math.abs(this.#tick - this.#awaited.since) > timeout;
    if (overdue) this.#reportedInput = 0;
    if (overdue || first !== this.#awaited.number) this.#awaited = { number: first, since: this.#tick };

    const unsent = Math.max(0, this.#reportedInput + 1 - first);
    const upToLast = inputs.slice(0, unsent + inputsThatFit(inputs.slice(unsent)));
    this.#reportedInput = first + upToLast.length - 1;
    return upToLast.slice(-inputsThatFit([...upToLast].reverse()));
  }
}
