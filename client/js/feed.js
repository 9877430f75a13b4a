import { utf8 } from "./bytes.js";
import { Emitter } from "./emitter.js";
import { toPayload } from "./encode.js";
import { VicinityError } from "./errors.js";
import { RepeatFilter } from "./repeats.js";

/** @import { Control } from "./connection.js" */
/** @import { Platform } from "./platform.js" */
/** @import { Session } from "./session.js" */
/** @import { Presence } from "./types.js" */

/**
 * @typedef {object} Request
 * @property {string} type
 * @property {string} [channel]
 * @property {boolean} [wantsHistory] Set for a subscription that the page has asked for.
 * @property {string} fields The JSON of all but its type and number.
 * @property {number} number 0 until it has been sent.
 * @property {() => void} resolve
 * @property {(error: VicinityError) => void} reject
 */

const MAX_REQUESTS = 256;
/** The most that the type and the number add to a request's bytes. */
const REQUEST_HEAD = 48;
// The feed is acknowledged after this many milliseconds, items or characters.
const ACK_AFTER = 2000;
const ACK_ITEMS = 32;
const ACK_SIZE = 8192;

/** A player's whispers, channels and presence. They last through changes of room, connection and node. */
export class Feed {
  /** @type {Map<string, Presence>} */
  online = new Map();
  #id = "";
  #received = 0;
  #lastNumber = 0;
  /** Whether the server has started the feed on this connection. */
  #open = false;
  /** Whether the last server knew the feature. It is kept while the client is disconnected. */
  #supported = true;
  #unacked = { items: 0, size: 0, due: 0 };
  /** @type {Request[]} The requests that await the server's answer, oldest first. */
  #requests = [];
  /** @type {Set<string>} The page's own subscriptions, which are repeated if the server gives it a new feed. */
  #channels = new Set();
  #repeats;
  #session;
  #platform;

  /**
   * @param {Session} session
   * @param {Platform} platform
   */
  constructor(session, platform) {
    this.#session = session;
    this.#platform = platform;
    this.#repeats = new RepeatFilter(platform.now);
    this.messages = new Emitter(platform.report);
  }

  /**
   * @param {string} type
   * @param {{to?: string, channel?: string, name?: string}} address
   * @param {unknown} [data]
   * @returns {Promise<void>}
   */
  request(type, address, data) {
    return new Promise((resolve, reject) => {
      for (const [field, value] of Object.entries(address)) {
        if (typeof value !== "string") throw new TypeError(`"${field}" must be a string`);
      }
      const fields = JSON.stringify({ ...address, ...content(data) });
      const size = utf8(fields).length + REQUEST_HEAD;
      const { maxMessage, state } = this.#session;
      if (state === "closed") throw new VicinityError("closed", "the client is closed");
      if (size > maxMessage) {
        this.#session.dropped.commands++;
        const problem = `the ${type} is ${size} bytes, and the server's limits.message_size is ${maxMessage}`;
        throw new VicinityError("too_large", problem);
      }
      if (this.#requests.length >= MAX_REQUESTS) {
        this.#session.dropped.commands++;
        throw new VicinityError(
          "backlog",
          `at most ${MAX_REQUESTS} whispers and channel requests may await the server`,
        );
      }
      const wantsHistory = type === "subscribe";
      if (wantsHistory) this.#repeats.allowHistory(address.channel);
      this.#requests.push({ type, channel: address.channel, wantsHistory, fields, number: 0, resolve, reject });
      this.#sendRequests();
    });
  }

  /** @returns {{id: string, received: number, requests: number} | undefined} What a hello says of the feed. */
  hello() {
    return this.#id ? { id: this.#id, received: this.#received, requests: this.#lastNumber } : undefined;
  }

  connected() {
    this.#supported = this.#session.knows("feed");
    this.#sendRequests();
  }

  disconnected() {
    this.#open = false;
  }

  /** @param {VicinityError} reason */
  close(reason) {
    for (const { reject } of this.#requests.splice(0)) reject(reason);
  }

  /** Acknowledges what has arrived, if that is due. */
  step() {
    const { items, size, due } = this.#unacked;
    if (!this.#open || items === 0) return;
    if (items < ACK_ITEMS && size < ACK_SIZE && this.#platform.now() < due) return;
    this.#unacked = { items: 0, size: 0, due: 0 };
    this.#session.send(JSON.stringify({ type: "ack", received: this.#received }));
  }

  /**
   * @param {Control} message
   * @returns {boolean} Whether it concerned the feed.
   */
  control(message) {
    if (message.type === "feed") {
      this.#start(message);
      return true;
    }
    if (!["message", "presence", "done"].includes(message.type)) return false;
    this.#received++;
    if (this.#unacked.items++ === 0) this.#unacked.due = this.#platform.now() + ACK_AFTER;
    this.#unacked.size += JSON.stringify(message).length;
    if (message.type === "message") this.#message(message);
    else if (message.type === "presence") this.#presence(message.player, message);
    else this.#done(message);
    return true;
  }

  /** @param {Control} state */
  #start({ id, received, requests = 0 }) {
    const replaced = id !== this.#id;
    if (replaced) this.#startOver();
    // The server has dropped the requests that it had not started on, so they are numbered and sent again.
    for (const request of this.#requests) {
      if (request.number > requests) request.number = 0;
    }
    this.#id = id;
    this.#received = received;
    this.#lastNumber = requests;
    this.#unacked = { items: 0, size: 0, due: 0 };
    this.#open = true;
    this.#sendRequests();
    if (replaced) for (const player of [...this.online.keys()]) this.#presence(player, {});
  }

  /**
   * Starts over after the server has lost the feed. Messages that may already have been sent fail, so that none arrives
   * twice. Subscriptions and all other requests are sent again.
   */
  #startOver() {
    this.#repeats.feedLost();
    const earlier = this.#requests;
    this.#requests = [...this.#channels].map((channel) => ({
      type: "subscribe",
      channel,
      fields: JSON.stringify({ channel, noHistory: true }),
      number: 0,
      resolve() {},
      reject: (error) => {
        if (this.#session.state !== "closed") this.#session.events.emit("error", error);
      },
    }));
    this.#channels.clear();
    for (const request of earlier) {
      if (request.wantsHistory && !request.number) this.#repeats.allowHistory(request.channel);
      if (request.number && ["whisper", "publish"].includes(request.type)) {
        const problem = "the login was lost, and the message may or may not have been sent";
        request.reject(new VicinityError("disconnected", problem));
      } else {
        this.#requests.push({ ...request, number: 0 });
      }
    }
  }

  /** Numbers and sends the requests that have yet to be sent, up to as many as the server takes at once. */
  #sendRequests() {
    if (!this.#supported) {
      this.close(new VicinityError("not_allowed", "the server is too old for whispers and channels"));
    }
    if (!this.#open) return;
    for (const request of this.#requests.slice(0, MAX_REQUESTS)) {
      if (request.number) continue;
      request.number = ++this.#lastNumber;
      this.#session.send(`{"type":"${request.type}","number":${request.number},${request.fields.slice(1)}`);
    }
  }

  /** @param {Control} message */
  #message({ name, data, bytes, from = { id: "", name: "" }, channel, source, sequence }) {
    if (this.#repeats.isRepeat(channel, source, sequence)) return;
    if (this.#session.blocks.players.has(from.id)) return;
    const value = bytes === undefined ? data : Uint8Array.from(atob(bytes), (c) => c.charCodeAt(0));
    this.messages.emit(name, value, from, channel);
  }

  /**
   * @param {string} player
   * @param {Record<string, any>} fields
   */
  #presence(player, { online = false, room = "", roomType = "" }) {
    const presence = { player, online, room, roomType };
    if (online) this.online.set(player, presence);
    else this.online.delete(player);
    this.#session.events.emit("presence", presence);
  }

  /** @param {Control} done */
  #done({ number, code, message }) {
    if (number === 0) {
      // This is an error that answers no request.
      this.#session.events.emit("error", new VicinityError(code, message));
      return;
    }
    const request = this.#requests[0];
    if (!request || request.number !== number) return;
    this.#requests.shift();
    this.#sendRequests();
    if (code) {
      request.reject(new VicinityError(code, message));
      return;
    }
    if (request.type === "subscribe") this.#channels.add(request.channel ?? "");
    if (request.type === "unsubscribe") {
      this.#channels.delete(request.channel ?? "");
      this.#repeats.forget(request.channel);
    }
    request.resolve();
  }
}

/**
 * @param {unknown} data
 * @returns {{data: unknown} | {bytes: string}} Bytes go in base64, and anything else as JSON.
 */
function content(data) {
  if (!(data instanceof ArrayBuffer || ArrayBuffer.isView(data))) return { data };
  return { bytes: btoa(Array.from(toPayload(data).bytes, (byte) => String.fromCharCode(byte)).join("")) };
}
