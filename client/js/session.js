import { Blocks } from "./blocks.js";
import { Connection } from "./connection.js";
import { Emitter } from "./emitter.js";
import { VicinityError } from "./errors.js";
import { Feed } from "./feed.js";
import { Nodes } from "./nodes.js";
import { Seating } from "./seating.js";
import { ServerTime } from "./server-time.js";

/** @import { Answer, Control, Counters } from "./connection.js" */
/** @import { Platform } from "./platform.js" */
/** @import { HeldSeat } from "./reload.js" */
/** @import { Joined } from "./seat.js" */
/** @import { ClientState, ConnectOptions, Player, Transport } from "./types.js" */

/** Codes after which connecting again may work. Any other, such as one of the game's own, is a refusal. */
const RETRYABLE = [
  "redirected",
  "shutdown",
  "timeout",
  "backlog",
  "resume_failed",
  "overloaded",
  "too_many_connections",
  "unavailable",
  "disconnected",
  "unreachable",
  "token_failed",
];
const RECONNECT = { attempts: 20, minDelay: 250, maxDelay: 10_000 };
/** A connection that lasts this many milliseconds resets the back-off. */
const STABLE_AFTER = 5000;
/** An attempt that has lasted this many milliseconds when the browser wakes was made on the network as it was before. */
const STALE_ATTEMPT = 1000;
/** A server that has kept the seat for its successor is tried about every RESTART_PAUSE ms, for RESTART_TIME ms. */
const RESTART_PAUSE = 100;
const RESTART_TIME = 3000;
/** Under `vicinity dev`, the successor may not start until the developer has mended a mistake. */
const DEV_RESTART_TIME = 120_000;
/** The timer wakes for each tick, and at least this often. */
const LONGEST_STEP = 50;

/** A player's run of connections, from the first to the last. All timing is in step. */
export class Session {
  /** @type {ClientState} */
  state = "reconnecting";
  /** @type {Player} */
  player = { id: "", name: "" };
  /** @type {Counters} */
  counters = { sent: 0, received: 0, dropped: { commands: 0, reports: 0, snapshots: 0 } };
  dropped = this.counters.dropped;
  maxMessage = 0;
  /**
   * The seat that the server holds since the page was last left, until the client has a seat again.
   * @type {HeldSeat | undefined}
   */
  held;
  /**
   * Set while the page has a Voice.
   * @type {{step: () => void, control: (message: Control) => void} | undefined}
   */
  voice;
  /**
   * The seat that was last saved in the tab's storage.
   * @type {Joined | undefined}
   */
  #noted;
  /** Whether the page has been left since the last welcome. Coming back is the player's own act, and so a new login. */
  #pageLeft = false;
  /** @type {Connection | undefined} */
  #connection;
  /** @type {{resolve: () => void, reject: (error: VicinityError) => void} | undefined} */
  #opening;
  #secret = "";
  /** @type {Transport} */
  #announced = "websocket";
  #announcedSeated = false;
  /** Whether the next connection follows a redirect, which the application does not see. */
  #hopping = false;
  #hopped = false;
  #failures = 0;
  #backOff = 0;
  #dialAt = 0;
  #dialledAt = 0;
  #restartingUntil = 0;
  #restartTime = RESTART_TIME;
  #welcomedAt = Number.POSITIVE_INFINITY;
  #stopTimer = () => {};
  /** @type {(() => void)[]} */
  #stopWatching = [];
  #guest;
  #note;
  #reconnect;
  #nodes;
  #options;
  #platform;

  /**
   * @param {string} url
   * @param {ConnectOptions} options
   * @param {Platform} platform
   */
  constructor(url, options, platform) {
    const { reconnect = true, key } = options;
    this.#nodes = new Nodes(url);
    this.#options = options;
    this.#platform = platform;
    this.#reconnect = { ...RECONNECT, ...(reconnect === true ? {} : reconnect || { attempts: 0 }) };
    this.#guest = key === undefined ? platform.guestKey() : { key, release() {} };
    this.#note = platform.seatNote(key === undefined ? `${url} ${this.#guest.key}` : url);
    this.held = this.#note.inherited;
    this.events = new Emitter(platform.report);
    this.seating = new Seating(this, platform);
    this.feed = new Feed(this, platform);
    this.blocks = new Blocks(this, platform.now);
    this.serverTime = new ServerTime(platform.now);
  }

  get connection() {
    return this.#connection;
  }

  get rtt() {
    return this.#connection?.rtt ?? 0;
  }

  /** @returns {Transport} */
  get transport() {
    return this.#connection?.transport ?? "websocket";
  }

  get seated() {
    return this.state === "connected" && this.seating.room !== undefined && Boolean(this.seating.seat?.usable);
  }

  /** @returns {Promise<void>} Settled by the first connection, which is not retried. */
  open() {
    return new Promise((resolve, reject) => {
      this.#opening = { resolve, reject };
      this.#stopWatching = [
        this.#platform.onPageHide(() => this.#leavePage()),
        this.#platform.onWake(() => this.#wake()),
      ];
      this.#dial();
      this.#schedule();
    });
  }

  /** Does whatever has fallen due. Calling it more often changes nothing. */
  step() {
    if (this.state === "closed") return;
    if (this.#connection) this.#connection.step();
    else if (this.#platform.now() >= this.#dialAt) this.#dial();
    this.seating.seat?.step();
    this.feed.step();
    this.blocks.step();
    this.voice?.step();
    this.#noteSeat();
    this.#announceSeated();
    if (this.#announced === this.transport) return;
    this.#announced = this.transport;
    this.events.emit("transport", this.#announced);
  }

  /** @param {VicinityError} reason */
  close(reason) {
    if (this.state === "closed") return;
    this.state = "closed";
    this.#stopTimer();
    for (const stop of this.#stopWatching) stop();
    this.#sendMoves();
    this.#connection?.end(reason, true);
    this.#guest.release();
    // A first connection that fails has not touched the held seat.
    this.#note.write(this.#opening && this.held);
    this.seating.close(reason);
    this.feed.close(reason);
    this.voice?.step();
    this.#opening?.reject(reason);
    this.#announceSeated();
    this.events.emit("state", "closed", reason);
  }

  /**
   * @param {{type: string, [field: string]: unknown}} message
   * @param {Answer} answer
   */
  request(message, answer) {
    if (message.type === "join" || message.type === "leave") this.#sendMoves();
    if (this.#connection?.welcomed) {
      this.#connection.request(message, answer);
      return;
    }
    const doing = this.#hopped ? "changing node" : this.state;
    answer.reject(new VicinityError("disconnected", `the client is ${doing}`));
  }

  /** @param {Uint8Array | string} command */
  send(command) {
    this.#connection?.send(command);
  }

  /** @param {string} feature */
  knows(feature) {
    return this.#connection?.knows(feature) ?? false;
  }

  /** @param {import("./voice.js").VoiceOptions} options */
  async openVoice(options) {
    const { openVoice } = await import("./voice-open.js");
    return openVoice(this, this.#platform, options);
  }

  heard() {
    this.#connection?.heard();
  }

  /** @param {Uint8Array} report */
  sendDatagram(report) {
    this.#connection?.sendDatagram(report);
  }

  /** @param {() => void} first */
  pause(first) {
    if (this.#connection) this.#connection.pause(first);
    else this.#platform.nextTask(first);
  }

  #announceSeated() {
    if (this.#announcedSeated === this.seated) return;
    this.#announcedSeated = this.seated;
    this.events.emit("seated", this.#announcedSeated);
  }

  /** Saves the seat in the tab's storage whenever it changes, since a browser may discard the page without warning. */
  #noteSeat() {
    const { seat } = this.seating;
    const joined = seat?.lost ? undefined : seat?.joined;
    if (joined === this.#noted || this.#pageLeft) return;
    this.#noted = joined;
    this.held = undefined;
    this.#note.write(this.#seatToHold());
  }

  /** @returns {HeldSeat | undefined} What the server would hold if the page were left now. */
  #seatToHold() {
    const joined = this.#noted;
    if (!joined || !("reload" in joined && joined.reload)) return this.held;
    return { secret: this.#secret, type: joined.roomType, id: joined.room };
  }

  /** Goes before whatever ends a seat, so that the player leaves from where it last moved to. */
  #sendMoves() {
    this.seating.seat?.outbox.sendMoves();
  }

  /** The page may come back from the browser's history. Its timers then run again, and it joins again. */
  #leavePage() {
    this.held = this.#seatToHold();
    this.#noted = undefined;
    this.#pageLeft = true;
    this.#sendMoves();
    if (this.held) this.#connection?.sayUnloaded();
    this.#connection?.end(new VicinityError("disconnected", "the page was left"), true);
  }

  /** Reconnects at once when the browser comes online or the page is shown, and counts the attempts afresh. */
  #wake() {
    if (this.state !== "reconnecting" || this.#opening) return;
    this.#failures = this.#backOff = 0;
    if (this.#platform.now() - this.#dialledAt >= STALE_ATTEMPT) {
      this.#connection?.end(new VicinityError("disconnected", "the attempt was given up for a new one"));
    }
    this.#dialAt = 0;
    this.step();
  }

  #schedule() {
    const untilTick = this.seating.seat?.clock?.untilSendTick() ?? LONGEST_STEP;
    this.#stopTimer = this.#platform.after(Math.min(Math.floor(untilTick) + 1, LONGEST_STEP), () => {
      this.#schedule();
      this.step();
    });
  }

  #dial() {
    /** @type {import("./connection.js").ConnectionHost} */
    const host = {
      hello: () => this.#hello(),
      welcome: (welcome) => this.#welcome(welcome),
      control: (message) => {
        this.voice?.control(message);
        if (!this.feed.control(message)) this.seating.control(message);
      },
      nodes: (urls) => this.#nodes.learn(urls),
      time: (time, sentAt) => this.serverTime.observe(time, sentAt),
      redirect: (url, join) => {
        this.#hopping = this.#nodes.redirected(url);
        if (join) this.seating.follow(join);
      },
      frame: (bytes) => this.seating.frame(bytes),
      datagram: (bytes) => this.seating.datagram(bytes),
      step: () => this.step(),
      ended: (reason) => this.#ended(reason),
    };
    this.#connection = new Connection(host, this.#platform, this.counters, this.#options);
    this.#dialledAt = this.#platform.now();
    void this.#connection.dial(this.#nodes.url);
  }

  async #hello() {
    const { name, token: source } = this.#options;
    let token;
    try {
      token = typeof source === "function" ? await source() : source;
    } catch (error) {
      throw new VicinityError("token_failed", `the token function failed: ${error}`);
    }
    if (this.#pageLeft) this.seating.resumeFailed("the page was left");
    const hello = { name, token, key: this.#guest.key, feed: this.feed.hello() };
    const seat = this.seating.resume();
    if (seat) return { ...hello, resume: { secret: this.#secret, ...seat } };
    const automatic = this.#secret !== "" && !this.#pageLeft;
    return { ...hello, previous: automatic ? this.#secret : undefined, reload: this.held?.secret };
  }

  /** @param {Control & {player: Player}} welcome */
  #welcome({ player, resume, maxMessage, nodes = [] }) {
    const announced = this.state === "connected" && this.#hopped;
    this.#hopped = false;
    this.#nodes.learn(nodes);
    this.player = player;
    this.maxMessage = maxMessage;
    this.state = "connected";
    this.#secret = resume;
    this.#pageLeft = false;
    if (this.held && this.held.secret !== resume) {
      this.held = undefined;
      this.#note.write(undefined);
    }
    this.#failures = this.#restartingUntil = 0;
    this.#welcomedAt = this.#platform.now();
    this.#restartTime = this.knows("dev") ? DEV_RESTART_TIME : RESTART_TIME;
    if (this.knows("dev")) this.#platform.loadDevScript(this.#nodes.url);
    this.blocks.connected();
    this.feed.connected();
    this.seating.connected();
    this.#opening?.resolve();
    this.#opening = undefined;
    if (this.state === "connected" && !announced) this.events.emit("state", "connected", undefined);
  }

  /** @param {VicinityError} reason */
  #ended(reason) {
    const now = this.#platform.now();
    const { attempts, minDelay, maxDelay } = this.#reconnect;
    const wasConnected = this.state === "connected";
    const welcomed = this.#connection?.welcomed;
    this.#connection = undefined;
    this.feed.disconnected();
    if (this.state === "closed") return;
    if (this.#hopping) {
      [this.#hopping, this.#hopped] = [false, true];
      this.seating.disconnected();
      this.#dial();
      return;
    }
    // The server is there, and only the seat is gone.
    if (reason.code === "resume_failed" && this.seating.resume()) {
      this.seating.disconnected();
      this.seating.resumeFailed(reason.message);
      return;
    }
    // A server that shuts down in any other way has ended the seat first.
    const seatIsKept = welcomed && reason.code === "shutdown" && this.seating.seat?.lost === false;
    if (seatIsKept && attempts > 0) this.#restartingUntil = now + this.#restartTime;
    const restarting = now < this.#restartingUntil;
    if (this.#opening || !RETRYABLE.includes(reason.code) || (!restarting && this.#failures++ >= attempts)) {
      this.close(reason);
      return;
    }
    const gone = ["shutdown", "timeout"].includes(reason.code) || !welcomed;
    if (gone && reason.code !== "redirected") this.#nodes.shun();
    if (wasConnected && now - this.#welcomedAt >= STABLE_AFTER) this.#backOff = 0;
    this.#backOff = restarting ? RESTART_PAUSE : Math.min(Math.max(2 * this.#backOff, minDelay), maxDelay);
    this.#dialAt = now + this.#backOff * (0.5 + this.#platform.random() / 2);
    this.state = "reconnecting";
    this.seating.disconnected();
    if (wasConnected) this.events.emit("state", "reconnecting", reason);
  }
}
