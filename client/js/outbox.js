import { COMMAND_HEAD, encodeCommand, encodeCommandBody, Kind } from "./encode.js";
import { VicinityError } from "./errors.js";
import { Moves } from "./moves.js";

/** @import { Reply } from "./decode.js" */
/** @import { Command } from "./encode.js" */
/** @import { Moment } from "./moves.js" */
/** @import { Link } from "./seat.js" */

/**
 * @typedef {object} Entry
 * @property {number} number
 * @property {Uint8Array} body It starts with the command's kind.
 * @property {Moment | undefined} moment
 * @property {boolean} [confirmedByAck] Set for a confirmed send that went out as a plain one, because the server
 *   does not know the feature. No reply will come, so the acknowledgement confirms it.
 */

/**
 * @typedef {object} Outcome
 * @property {(error: VicinityError) => void} reject
 * @property {(data: any) => void} [resolve] For a request or an action.
 * @property {number} [timeout] For those too, in milliseconds.
 */

/** How long a request waits for its reply, in milliseconds, unless its sender says otherwise. */
export const REQUEST_TIMEOUT = 10_000;
const MAX_COMMANDS = 256;
const MAX_BYTES = 256 << 10;
/** A snapshot can acknowledge a command before the frame with its error arrives, so this many are remembered. */
const MAX_REMEMBERED = 4 * MAX_COMMANDS;

/** Numbers a seat's commands, keeps each until the server has it, and tells its sender if it failed. */
export class Outbox {
  /** @type {Entry[]} */
  #unacknowledged = [];
  #bytes = 0;
  #number = 0;
  /** @type {Map<number, Outcome & {name: string}>} */
  #sent = new Map();
  /** @type {Map<number, Outcome & {name: string, deadline: number}>} */
  #requests = new Map();
  /**
   * Undefined while the seat has no connection.
   * @type {{epoch: number, moves: Moves} | undefined}
   */
  #attachment;
  #link;
  #moment;
  #now;

  /**
   * @param {Link} link
   * @param {() => Moment | undefined} moment Returns the present state of the player's movement.
   * @param {() => number} now
   */
  constructor(link, moment, now) {
    this.#moment = moment;
    this.#link = link;
    this.#now = now;
  }

  /**
   * @param {string} name What errors call it.
   * @param {Command} command
   * @param {Outcome} outcome
   */
  add(name, command, outcome) {
    const body = encodeCommandBody(command);
    const refusal = this.#refusal(name, body.length);
    if (refusal) {
      this.#link.dropped.commands++;
      outcome.reject(refusal);
      return;
    }
    const number = ++this.#number;
    const entry = { number, body, moment: this.#moment() };
    this.#unacknowledged.push(entry);
    this.#bytes += body.length;
    this.#sent.delete(number - MAX_REMEMBERED);
    if (!outcome.resolve) this.#sent.set(number, { ...outcome, name });
    else this.#requests.set(number, { ...outcome, name, deadline: this.#now() + (outcome.timeout ?? 0) });
    this.#write(entry);
  }

  /** Sends the player's latest move ahead of something that is not a command, such as a leave. */
  sendMoves() {
    this.#attachment?.moves.sendUpTo(this.#moment());
  }

  /**
   * @param {number} epoch
   * @param {number} applied The number of the last command that the server has.
   */
  attach(epoch, applied) {
    this.#attachment = { epoch, moves: new Moves(epoch, this.#link) };
    this.acknowledge(applied);
    for (const entry of this.#unacknowledged) this.#write(entry);
  }

  detach() {
    this.#attachment = undefined;
  }

  /**
   * @param {number} applied
   * @returns {boolean} Whether that is news.
   */
  acknowledge(applied) {
    const waiting = this.#unacknowledged.length;
    while (this.#unacknowledged[0] && this.#unacknowledged[0].number <= applied) {
      const { number, body, confirmedByAck } = this.#unacknowledged[0];
      this.#bytes -= body.length;
      this.#unacknowledged.shift();
      if (confirmedByAck) {
        this.#requests.get(number)?.resolve?.(undefined);
        this.#requests.delete(number);
      }
    }
    return this.#unacknowledged.length < waiting;
  }

  /** Takes every command that has been written to a connection as delivered. */
  flushed() {
    if (this.#attachment) this.acknowledge(this.#number);
  }

  /**
   * @param {Reply} reply
   * @returns {VicinityError | undefined} The failure of a command whose sender is no longer waiting.
   */
  settle({ number, code, message, data }) {
    const outcome = this.#requests.get(number) ?? this.#sent.get(number);
    this.#requests.delete(number);
    this.#sent.delete(number);
    this.acknowledge(number);
    if (!outcome) return code ? new VicinityError(code, message) : undefined;
    if (code) outcome.reject(new VicinityError(code, message, outcome.name));
    else outcome.resolve?.(data);
    return undefined;
  }

  restartTimeouts() {
    for (const request of this.#requests.values()) request.deadline = this.#now() + (request.timeout ?? 0);
  }

  expire() {
    const now = this.#now();
    for (const [number, { name, deadline, timeout, reject }] of this.#requests) {
      if (now < deadline) continue;
      this.#requests.delete(number);
      reject(new VicinityError("timeout", `"${name}" got no reply within ${timeout} ms`, name));
    }
  }

  /**
   * Fails everything that is outstanding, and starts numbering again.
   * @param {VicinityError} reason
   * @param {boolean} certain Whether it is known that the unacknowledged commands were not applied.
   */
  abandon(reason, certain) {
    const first = this.#unacknowledged[0]?.number ?? Number.POSITIVE_INFINITY;
    const requests = [...this.#requests];
    const unconfirmed = [...this.#sent].filter(([number]) => number >= first);
    this.#requests.clear();
    this.#sent.clear();
    this.#unacknowledged = [];
    this.#bytes = this.#number = 0;
    this.detach();

    const undelivered = (/** @type {string} */ name) =>
      new VicinityError(
        "not_delivered",
        `"${name}" ${certain ? "was not" : "may not have been"} applied: ${reason.message}`,
        name,
      );
    for (const [number, { name, reject }] of requests) {
      reject(certain && number >= first ? undelivered(name) : new VicinityError(reason.code, reason.message, name));
    }
    for (const [, { name, reject }] of unconfirmed) reject(undelivered(name));
  }

  /** @param {Entry} entry */
  #write(entry) {
    if (!this.#attachment) return;
    // This is decided at each write, since the room may move between nodes of different releases.
    entry.confirmedByAck = entry.body[0] === Kind.confirmedSend && !this.#link.knows("confirm");
    const body = entry.confirmedByAck ? entry.body.slice().fill(Kind.send, 0, 1) : entry.body;
    this.#attachment.moves.sendUpTo(entry.moment);
    this.#link.send(encodeCommand(this.#attachment.epoch, entry.number, body));
  }

  /**
   * @param {string} name
   * @param {number} size
   */
  #refusal(name, size) {
    const { maxMessage } = this.#link;
    if (size + COMMAND_HEAD > maxMessage) {
      const problem = `"${name}" is ${size + COMMAND_HEAD} bytes, and the server's limits.message_size is ${maxMessage}`;
      return new VicinityError("too_large", problem, name);
    }
    // One command always fits, since a server may allow messages larger than MAX_BYTES.
    const waiting = Math.max(this.#unacknowledged.length, this.#requests.size);
    if (waiting < MAX_COMMANDS && (this.#bytes === 0 || this.#bytes + size <= MAX_BYTES)) return undefined;
    const problem = `"${name}" was not sent: at most ${MAX_COMMANDS} commands and ${MAX_BYTES} bytes may await the server`;
    return new VicinityError("backlog", problem, name);
  }
}
