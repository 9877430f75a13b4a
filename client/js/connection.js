import { malformed, utf8, Writer } from "./bytes.js";
import { Channel, MAX_BUFFERED } from "./channel.js";
import { VicinityError } from "./errors.js";

/** @import { Platform } from "./platform.js" */
/** @import { ConnectOptions, Dropped, Player } from "./types.js" */

/** @typedef {{type: string, ref?: number, [field: string]: any}} Control */
/** @typedef {{resolve: (answer: Control) => void, reject: (error: VicinityError) => void}} Answer */
/** @typedef {{sent: number, received: number, dropped: Dropped}} Counters */

/**
 * @typedef {object} ConnectionHost
 * @property {() => Promise<object>} hello The fields of the hello.
 * @property {(welcome: Control & {player: Player}) => void} welcome
 * @property {(message: Control) => void} control One that answers no request.
 * @property {(urls: string[]) => void} nodes
 * @property {(time: number, sentAt: number) => void} time The server's clock, from the answer to a ping sent at that local time.
 * @property {(url: string, join: Answer | undefined) => void} redirect Called just before `ended`.
 * @property {(bytes: Uint8Array) => void} frame
 * @property {(bytes: Uint8Array) => void} datagram
 * @property {() => void} step Called after each arrival, because a hidden tab's timers hardly run.
 * @property {(reason: VicinityError) => void} ended Called once.
 */

const VERSION = 1;
/** The additions to that version which this SDK knows. */
const FEATURES = [
  "moves",
  "shifts",
  "pieces",
  "walls",
  "crowd",
  "feed",
  "closing",
  "with",
  "voice",
  "time",
  "blocks",
  "objects",
  "dev",
  "short",
  "confirm",
];
const TUNNEL = 0;
const NORMAL_CLOSE = 1000;
const CODED_CLOSE = 4000;
// Times in milliseconds.
const PING_EVERY = 2000;
const PATIENCE = 10_000;
const MAX_REQUESTS = 64;

/** One WebSocket and its data channel, from dialling to closing. */
export class Connection {
  welcomed = false;
  /** Whether the server takes offers of voice. */
  hasVoice = false;
  /**
   * The page's relays and, from the welcome on, the server's.
   * @type {RTCIceServer[]}
   */
  iceServers;
  maxMessage = Number.POSITIVE_INFINITY;
  /** The median of the last three round trips, in milliseconds. */
  rtt = 0;
  /** @type {number[]} */
  #trips = [];
  /** @type {WebSocket | undefined} */
  #socket;
  /** @type {Channel | undefined} */
  #channel;
  /** @type {Map<number, Answer>} */
  #requests = new Map();
  #ref = 0;
  /**
   * Since when the welcome, or a pong, has been owed with no other sign of life.
   * @type {number | undefined}
   */
  #askedAt;
  #pingAt = 0;
  /**
   * The features that both this SDK and the server know.
   * @type {string[]}
   */
  #features = [];
  /** Socket events that arrived during a pause, which lasts one task. */
  #waiting = /** @type {(() => void)[]} */ ([]);
  #paused = false;
  #ended = false;
  #host;
  #platform;
  #counters;
  #wantsChannel;

  /**
   * @param {ConnectionHost} host
   * @param {Platform} platform
   * @param {Counters} counters
   * @param {Pick<ConnectOptions, "transport" | "iceServers">} options
   */
  constructor(host, platform, counters, { transport, iceServers = [] }) {
    this.#host = host;
    this.#platform = platform;
    this.#counters = counters;
    this.#wantsChannel = transport !== "websocket";
    this.iceServers = iceServers;
  }

  /** @returns {"webrtc" | "websocket"} */
  get transport() {
    return this.#channel?.live ? "webrtc" : "websocket";
  }

  /** @param {string} url */
  async dial(url) {
    this.#askedAt = this.#platform.now();
    try {
      const fields = await this.#host.hello();
      const hello = JSON.stringify({ type: "hello", version: VERSION, features: FEATURES, ...fields });
      if (this.#ended) return;
      const socket = this.#platform.socket(url);
      this.#socket = socket;
      socket.binaryType = "arraybuffer";
      socket.onopen = () => this.send(hello);
      socket.onmessage = ({ data }) => this.#inTurn(() => this.#receive(data));
      socket.onclose = (event) => this.#inTurn(() => this.end(this.#reasonOf(event, url)));
      // A close event follows; some runtimes throw if an error has no listener.
      socket.onerror = () => {};
    } catch (error) {
      this.end(error instanceof VicinityError ? error : new VicinityError("unreachable", String(error)));
    }
  }

  step() {
    const now = this.#platform.now();
    if (now - (this.#askedAt ?? now) >= PATIENCE) {
      this.end(new VicinityError("timeout", `the server has not answered for ${PATIENCE / 1000} s`));
    }
    if (!this.welcomed || this.#ended) return;
    if (this.#askedAt === undefined && now >= this.#pingAt) this.#ping(now);
    this.#channel?.step();
  }

  /**
   * Answers are handed over at once, and not by promise, so that they keep their place among frames.
   * @param {{type: string, [field: string]: unknown}} message
   * @param {Answer} answer
   */
  request(message, answer) {
    const ref = ++this.#ref;
    const text = JSON.stringify({ ...message, ref });
    const size = utf8(text).length;
    if (size > this.maxMessage) {
      const problem = `the ${message.type} is ${size} bytes, and the server's limits.message_size is ${this.maxMessage}`;
      answer.reject(new VicinityError("too_large", problem));
    } else if ("with" in message && message.with && !this.knows("with")) {
      answer.reject(new VicinityError("not_allowed", "the server is too old to join a player's room"));
    } else if (this.#requests.size >= MAX_REQUESTS && message.type !== "ping") {
      this.#counters.dropped.commands++;
      answer.reject(new VicinityError("backlog", `at most ${MAX_REQUESTS} requests may await the server`));
    } else {
      this.#requests.set(ref, answer);
      this.send(text);
    }
  }

  /** @param {string | Uint8Array} message */
  send(message) {
    if (this.#ended || this.#socket?.readyState !== 1) return;
    this.#socket.send(/** @type {string | Uint8Array<ArrayBuffer>} */ (message));
    this.#counters.sent += typeof message === "string" ? utf8(message).length : message.length;
  }

  /** @param {string} feature One of FEATURES. */
  knows(feature) {
    return this.#features.includes(feature);
  }

  /** Notes that the WebSocket is alive, though a pong may be held up behind much else. */
  heard() {
    if (this.#askedAt !== undefined) this.#askedAt = this.#platform.now();
  }

  /** @param {Uint8Array} datagram */
  sendDatagram(datagram) {
    if (this.#channel?.live) {
      if (!this.#channel.send(datagram)) this.#counters.dropped.reports++;
    } else if ((this.#socket?.bufferedAmount ?? 0) > MAX_BUFFERED) {
      this.#counters.dropped.reports++;
    } else {
      this.send(new Writer().u8(TUNNEL).raw(datagram).finish());
    }
  }

  /**
   * Takes nothing from the WebSocket until code that awaits a promise settled in this task has run.
   * @param {() => void} first Runs then.
   */
  pause(first) {
    this.#paused = true;
    this.#platform.nextTask(() => {
      this.#paused = false;
      first();
      while (!this.#paused && this.#waiting.length) this.#waiting.shift()?.();
    });
  }

  /**
   * @param {VicinityError} reason
   * @param {boolean} freeSeat Whether to tell the server that the player is not coming back.
   */
  end(reason, freeSeat = false) {
    if (this.#ended) return;
    this.#ended = true;
    this.#channel?.close();
    if (freeSeat) this.#socket?.close(NORMAL_CLOSE);
    else this.#socket?.close(CODED_CLOSE, "timeout: the client gave up on this connection");
    const unanswered = [...this.#requests.values()];
    this.#requests.clear();
    this.#host.ended(reason);
    for (const { reject } of unanswered) reject(new VicinityError("disconnected", reason.message));
  }

  /** Tells the server, ahead of `end`, that the page is closing and may be reloading. */
  sayUnloaded() {
    this.#socket?.close(CODED_CLOSE, "unloaded: the page was left");
  }

  /** @param {() => void} event */
  #inTurn(event) {
    if (this.#paused) this.#waiting.push(event);
    else event();
  }

  /** @param {string | ArrayBuffer} data */
  #receive(data) {
    if (this.#ended) return;
    this.heard();
    this.#counters.received += typeof data === "string" ? utf8(data).length : data.byteLength;
    try {
      if (typeof data === "string") this.#control(parseControl(data));
      else this.#binary(new Uint8Array(data));
    } catch (error) {
      // The reliable stream cannot go on past a message that was not understood.
      if (!(error instanceof VicinityError)) throw error;
      this.end(error, true);
    }
    this.#host.step();
  }

  /** @param {Uint8Array} bytes */
  #binary(bytes) {
    if (bytes[0] === TUNNEL) this.#host.datagram(bytes.subarray(1));
    else this.#host.frame(bytes);
  }

  /** @param {Control} message */
  #control(message) {
    if (message.type === "pong" && message.nodes) this.#host.nodes(message.nodes);
    const answer = this.#requests.get(message.ref ?? 0);
    if (answer && ANSWERS.includes(message.type)) {
      this.#requests.delete(message.ref ?? 0);
      if (message.type === "error") answer.reject(new VicinityError(message.code, message.message));
      else answer.resolve(message);
    } else if (message.type === "redirect") {
      if (!/^wss?:\/\//.test(message.url)) throw malformed("a redirect has no WebSocket URL");
      this.#requests.delete(message.ref ?? 0);
      this.#host.redirect(message.url, answer);
      this.end(new VicinityError("redirected", "the seat is on another node"));
    } else if (message.type === "closing") {
      this.end(new VicinityError(message.code, message.message), true);
    } else if (message.type === "welcome" && !this.welcomed) {
      this.#welcome(message);
    } else {
      this.#host.control(message);
    }
  }

  /** @param {Control} welcome */
  #welcome(welcome) {
    this.welcomed = true;
    this.maxMessage = welcome.maxMessage;
    this.#features = welcome.features ?? [];
    // Sent before anything else, so that the round trip is known when the first room's clock starts.
    this.#ping(this.#platform.now());
    this.hasVoice = Boolean(welcome.voice);
    this.iceServers = [...this.iceServers, ...(welcome.iceServers ?? [])];
    if (welcome.webrtc && this.#wantsChannel) this.#channel = this.#openChannel();
    this.#host.welcome({ ...welcome, player: welcome.player });
  }

  #openChannel() {
    /** @type {import("./channel.js").ChannelHost} */
    const host = {
      exchange: (sdp) =>
        new Promise((resolve, reject) =>
          this.request({ type: "offer", sdp }, { resolve: (answer) => resolve(answer.sdp), reject }),
        ),
      receive: (datagram) => {
        this.#counters.received += datagram.length;
        if (datagram.length > 1) this.#host.datagram(datagram);
        this.#host.step();
      },
      sent: (size) => {
        this.#counters.sent += size;
      },
    };
    return new Channel(host, this.#platform, this.iceServers);
  }

  /** @param {number} now */
  #ping(now) {
    this.#askedAt = now;
    this.#pingAt = now + PING_EVERY;
    const answered = () => {
      this.#askedAt = undefined;
      this.#trips = [...this.#trips.slice(-2), this.#platform.now() - now];
      this.rtt = [...this.#trips].sort((a, b) => a - b)[(this.#trips.length - 1) >> 1] ?? 0;
    };
    /** @param {Control} pong */
    const resolve = ({ time }) => {
      answered();
      if (Number.isFinite(time)) this.#host.time(time, now);
    };
    // Even a refusal shows that the connection is alive.
    this.request({ type: "ping" }, { resolve, reject: answered });
  }

  /**
   * @param {{code: number, reason: string}} close
   * @param {string} url
   */
  #reasonOf({ code, reason }, url) {
    const [, name, message = ""] = /^(\w+)(?:: (.*))?$/s.exec(reason) ?? [];
    if (code === CODED_CLOSE && name) return new VicinityError(name, message);
    if (this.welcomed) return new VicinityError("disconnected", "the connection was lost");
    return new VicinityError(
      "unreachable",
      `cannot connect to ${url}: is the server running? "vicinity doctor" can say which step fails`,
    );
  }
}

const ANSWERS = ["answer", "pong", "joined", "ok", "rooms", "error"];

/**
 * @param {string} text
 * @returns {Control}
 */
function parseControl(text) {
  try {
    const message = JSON.parse(text);
    if (typeof message.type === "string") return message;
  } catch {
    // Reported below.
  }
  throw malformed("a control message is not a JSON object with a type");
}
