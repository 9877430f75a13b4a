import { approach } from "./clock.js";

/** The most that two clocks are taken to drift apart: 0.2 ms each second. */
const DRIFT = 2e-4;
/** The time runs up to this much fast or slow to correct itself, or jumps if it is out by more milliseconds than JUMP. */
const SLEW = 0.05;
const JUMP = 250;

/**
 * Estimates the server's clock from pongs. It lasts through changes of connection, so that neither a resume nor a
 * restart disturbs it. Times are in milliseconds.
 */
export class ServerTime {
  /**
   * The best measurement. `offset` is the server's time less the local one, and is out by at most `maxError`.
   * @type {{offset: number, maxError: number, at: number} | undefined}
   */
  #best;
  #offset = 0;
  #readAt = 0;
  #now;

  /** @param {() => number} now */
  constructor(now) {
    this.#now = now;
  }

  /**
   * @param {number} time What a pong that has just arrived says.
   * @param {number} sentAt The local time of its ping.
   */
  observe(time, sentAt) {
    const at = this.#advance();
    const maxError = (at - sentAt) / 2;
    const offset = time + maxError - at;
    const best = this.#best;
    if (best) {
      const errorByNow = best.maxError + (at - best.at) * DRIFT;
      // If both cannot be right, a clock has been set, the computer has slept, or this is another node.
      const agrees = Math.abs(offset - best.offset) <= maxError + errorByNow;
      if (agrees && maxError > errorByNow) return;
    }
    this.#best = { offset, maxError, at };
    if (!best || Math.abs(offset - this.#offset) > JUMP) this.#offset = offset;
  }

  /** Returns milliseconds since 1970. A server of the first release does not tell its time, and then this is the local time. */
  read() {
    return this.#best ? this.#advance() + this.#offset : Date.now();
  }

  #advance() {
    const now = this.#now();
    this.#offset = approach(this.#offset, this.#best?.offset ?? 0, (now - this.#readAt) * SLEW);
    this.#readAt = now;
    return now;
  }
}
