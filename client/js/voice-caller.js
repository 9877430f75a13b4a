import { VicinityError } from "./errors.js";
import { Call } from "./voice-call.js";

/** @import { Connection, Control } from "./connection.js" */
/** @import { Platform } from "./platform.js" */
/** @import { Session } from "./session.js" */

/** @typedef {{player?: string, speaking?: boolean, placed?: boolean}} SlotStatus */
/** @typedef {{slots: SlotStatus[], speaking?: boolean, muted?: boolean}} VoiceStatus */

// The pause after a call has failed, in milliseconds.
const FIRST_PAUSE = 2000;
const LONGEST_PAUSE = 60_000;

/** Starts a call, and another whenever that fails or the client changes connection. It keeps the call's latest status. */
export class Caller {
  /** @type {Call | undefined} */
  call;
  /** @type {VoiceStatus} */
  status = { slots: [] };
  /** @type {string[]} */
  audible = [];
  /**
   * Why the last call failed, until another is up.
   * @type {VicinityError | undefined}
   */
  #failure;
  /**
   * Set in a room that has no voice.
   * @type {VicinityError | undefined}
   */
  #refusal;
  /** @type {Connection | undefined} */
  #connection;
  #offerAt = 0;
  #pause = FIRST_PAUSE;
  #session;
  #platform;
  #changed;

  /**
   * @param {Session} session
   * @param {Platform} platform
   * @param {() => void} changed Asks for a step.
   */
  constructor(session, platform, changed) {
    this.#session = session;
    this.#platform = platform;
    this.#changed = changed;
  }

  /** Why there is no voice. It is undefined while a call is up, and during the first attempt on a connection. */
  get error() {
    return this.#refusal ?? this.#failure;
  }

  step() {
    const { connection } = this.#session;
    if (connection !== this.#connection) {
      // The next may be on another network, or to another node, so it is tried at once.
      this.#connection = connection;
      this.#offerAt = 0;
      this.#failure = undefined;
      this.hangUp();
    }
    this.#watchCall();
    const joined = this.#session.seating.seat?.joined;
    // Between two rooms, the call goes on.
    if (!connection || !joined || !this.#session.seated) return;
    if (!joined.voice || !connection.hasVoice) {
      const cause = joined.voice ? "the server's webrtc.engine is off" : "this room's type has no voice in the config";
      this.#refusal ??= new VicinityError("not_allowed", cause);
      return;
    }
    this.#refusal = undefined;
    if (this.call && this.call.slots < joined.voice.speakers) this.hangUp();
    if (!this.call && this.#platform.now() >= this.#offerAt) {
      this.call = new Call(connection, joined.voice.speakers, this.#platform, this.#changed);
    }
  }

  /** @param {Control} message */
  control(message) {
    if (!this.call?.answered) return;
    if (message.type === "slots") this.status = { ...message, slots: message.slots };
    if (message.type === "audible") this.audible = message.players;
    if (message.type === "hangup") this.call.failAsUnreachable();
  }

  hangUp() {
    this.call?.close();
    this.call = undefined;
    this.status = { slots: [] };
    this.audible = [];
  }

  #watchCall() {
    this.call?.step();
    if (this.call?.connected) {
      this.#failure = undefined;
      this.#pause = FIRST_PAUSE;
    } else if (this.call?.failure) {
      this.#failure = this.call.failure;
      this.#offerAt = this.#platform.now() + this.#pause;
      this.#pause = Math.min(2 * this.#pause, LONGEST_PAUSE);
      this.hangUp();
    }
  }
}
