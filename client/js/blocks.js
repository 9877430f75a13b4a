import { VicinityError } from "./errors.js";

/** @import { Session } from "./session.js" */

const MAX_BLOCKED = 200;
/** The list is sent at most once in this many milliseconds, to stay below any `limits.control_rate`. */
const SEND_EVERY = 1000;

/**
 * The list of blocked players. The client drops their messages itself, so a block works at once. It also sends the
 * list on each connection, so that the server can stop sending those messages.
 */
export class Blocks {
  /** @type {Set<string>} */
  players = new Set();
  /** Whether the server has yet to be sent the latest list. */
  #unsent = false;
  #sendAt = 0;
  #session;
  #now;

  /**
   * @param {Session} session
   * @param {() => number} now
   */
  constructor(session, now) {
    this.#session = session;
    this.#now = now;
  }

  /**
   * @param {string} playerId
   * @param {boolean} blocked
   */
  set(playerId, blocked) {
    if (!/^\P{Cc}{1,256}$/u.test(playerId)) {
      throw new TypeError("a player id must be a string of 1 to 256 printable characters");
    }
    if (blocked === this.players.has(playerId)) return;
    if (blocked && this.players.size >= MAX_BLOCKED) {
      throw new VicinityError("too_large", `a player may block ${MAX_BLOCKED} others`);
    }
    if (blocked) this.players.add(playerId);
    else this.players.delete(playerId);
    this.#unsent = true;
  }

  connected() {
    this.#unsent = this.players.size > 0;
    this.#sendAt = 0;
    this.step();
  }

  /** Sends the list, if that is due. */
  step() {
    if (!this.#unsent || !this.#session.knows("blocks") || this.#now() < this.#sendAt) return;
    this.#unsent = false;
    this.#sendAt = this.#now() + SEND_EVERY;
    /** @param {VicinityError} error */
    const reject = (error) => {
      if (error.code !== "disconnected") this.#session.events.emit("error", error);
    };
    this.#session.request({ type: "block", players: [...this.players] }, { resolve() {}, reject });
  }
}
