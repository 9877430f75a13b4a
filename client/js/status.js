// The optional status bar. vicinity.js does not import it.

import { Client } from "./client.js";
import { VicinityError } from "./errors.js";
import { explain, WORDS } from "./status-words.js";

/** @import { Room } from "./room.js" */

/** An interruption of fewer milliseconds, as between two rooms, is not shown. */
const GRACE = 600;
/** How long a failure stays, in milliseconds. */
const FAILURE_TIME = 6000;
/** The codes with which a room ends when the page itself has asked for that. */
const DELIBERATE = ["left", "closed"];

// With :where, any rule of the page's own wins. A constructed sheet is allowed under any Content Security Policy.
const STYLE = `
:where(.vicinity-status) { color: #fff; font: 14px/1.3 system-ui, sans-serif; text-align: start; }
:where(.vicinity-status > :not([hidden])) { display: flex; gap: 10px; align-items: center; padding: 6px 12px; background: #a82f36; }
:where(.vicinity-status > .announcement, .vicinity-status[data-state="connecting"] > .connection) { background: #463f8c; }
:where(.vicinity-status span) { flex: 1; max-height: 3.9em; overflow: auto; overflow-wrap: anywhere; }
:where(.vicinity-status button) { min-height: 28px; padding: 0 12px; border: 0; border-radius: 6px; background: #fff; color: #222; font: inherit; cursor: pointer; }`;

/** One line of the bar. It is hidden while it has no text. */
class Line {
  #row;
  #text;
  #button;

  /**
   * @param {HTMLElement} bar
   * @param {string} className
   */
  constructor(bar, className) {
    this.#row = bar.appendChild(Object.assign(document.createElement("div"), { className, hidden: true }));
    this.#text = this.#row.appendChild(Object.assign(document.createElement("span"), { dir: "auto" }));
    this.#button = this.#row.appendChild(Object.assign(document.createElement("button"), { type: "button" }));
  }

  get text() {
    return this.#text.textContent;
  }

  /**
   * @param {string} text
   * @param {{textContent: string | undefined, onclick: () => void}} [button]
   */
  show(text = "", button = undefined) {
    this.#row.hidden = !text;
    this.#text.textContent = text;
    Object.assign(this.#button, { hidden: !button, textContent: "" }, button);
  }
}

/**
 * A bar that shows players the state of their connection, the operator's announcements, and failures.
 * It takes up space in the page's layout, and so never covers the game.
 */
export class Status {
  /** @type {Client | undefined} */
  #client;
  /** @type {Room<any> | undefined} */
  #room;
  /**
   * Why the player is out of the game, until it has a seat again.
   * @type {Error & Partial<VicinityError> | undefined}
   */
  #ending;
  /** Whether a call of `watch` has yet to settle. */
  #waiting = false;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #graceTimer;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #failureTimer;
  #bar;
  #connection;
  #announcement;
  #failure;
  #words;

  /**
   * @param {object} [options]
   * @param {Element | null} [options.parent] The bar becomes its first child. The default is the body.
   * @param {Record<string, string>} [options.words] Replaces the English texts, by error code or label.
   *   status-words.js lists them.
   */
  constructor({ parent, words } = {}) {
    this.#words = { ...WORDS, ...words };
    const sheet = new CSSStyleSheet();
    sheet.replaceSync(STYLE);
    document.adoptedStyleSheets = [...document.adoptedStyleSheets, sheet];
    this.#bar = Object.assign(document.createElement("div"), { className: "vicinity-status" });
    this.#bar.setAttribute("role", "status");
    this.#connection = new Line(this.#bar, "connection");
    this.#announcement = new Line(this.#bar, "announcement");
    this.#failure = new Line(this.#bar, "failure");
    (parent ?? document.body).prepend(this.#bar);
  }

  /** Keeps Vue from wrapping this object in a proxy, which could not reach the private fields. */
  get [Symbol.toStringTag]() {
    return "VicinityStatus";
  }

  /**
   * Shows the state of a client, and of each room that it joins. Pass the promise from `connect` or `join` to also show
   * "Connecting…" meanwhile, and the error if that fails.
   * @template {Client | Room<any>} T
   * @param {T | Promise<T>} subject
   * @returns {Promise<T>} The same client or room, or the same error.
   */
  async watch(subject) {
    this.#ending = undefined;
    this.#waiting = true;
    this.#update();
    try {
      const result = await subject;
      if (result instanceof Client) this.#follow(result);
      return result;
    } catch (error) {
      if (this.#client?.room) this.fail(error);
      else this.#ending = asError(error);
      throw error;
    } finally {
      this.#waiting = false;
      this.#update();
    }
  }

  /**
   * Runs an action that the player has asked for, and shows the error if it fails.
   *
   * Unless `client.seated`, it says that the player is offline and does not run the action. The SDK would otherwise
   * send the command after reconnecting, when the player may no longer want it.
   * @param {() => unknown} action
   * @returns {Promise<boolean>} True if the action is known to have worked.
   */
  async attempt(action) {
    if (!this.#client?.seated) {
      this.fail(this.#words.labelOffline);
      return false;
    }
    try {
      await action();
      return true;
    } catch (error) {
      if (!(error instanceof VicinityError)) throw error;
      // Naming a command makes a lost connection read as "that may not have gone through".
      this.fail(error.command ? error : new VicinityError(error.code, error.message, "attempt"));
      return false;
    }
  }

  /**
   * Shows a failure for a few seconds.
   * @param {unknown} failure An error, or a text.
   */
  fail(failure) {
    const text = this.explain(failure);
    // The developer still needs the cause.
    if (failure instanceof Error && text !== failure.message) console.warn(failure);
    this.#failure.show(text);
    clearTimeout(this.#failureTimer);
    this.#failureTimer = setTimeout(() => this.#failure.show(), FAILURE_TIME);
  }

  /**
   * Returns the text that the bar would show for an error, for you to show elsewhere.
   * An error with one of your game's own codes keeps its message.
   * @param {unknown} error
   */
  explain(error) {
    return explain(asError(error), this.#words);
  }

  /** @param {Client} client */
  #follow(client) {
    this.#client = client;
    client.on("seated", () => this.#update());
    client.on("room", () => this.#update());
    client.on("state", (state, reason) => {
      if (state === "closed" && client === this.#client) this.#ending = reason;
      this.#update();
    });
    client.on("error", (error) => {
      if (error.code === "messages_skipped") return;
      if (client.room) this.fail(error);
      else this.#end(error);
    });
  }

  /** @param {Room} room */
  #followRoom(room) {
    this.#room = room;
    this.#ending = undefined;
    room.onMessage("announcement", (data, from) => {
      // A player can relay a message of the same name.
      if (from.id || typeof data?.text !== "string") return;
      this.#announcement.show(data.text, {
        textContent: this.#words.labelDismiss,
        onclick: () => this.#announcement.show(),
      });
    });
    room.onMessage("@doors.refused", (refusal, from) => {
      if (!from.id) this.fail(new VicinityError(refusal.code, refusal.message));
    });
    room.on("error", (error) => {
      // The connection's line already shows a lost seat, and the player can do nothing about skipped messages.
      if (error.code === "messages_skipped" || (error.code === "resume_failed" && !error.command)) return;
      this.fail(error);
    });
    room.on("close", (reason) => {
      if (reason.code !== "moved" && room === this.#room) this.#end(reason);
    });
  }

  /** @param {VicinityError} reason */
  #end(reason) {
    this.#ending = reason;
    this.#update();
  }

  get #state() {
    const client = this.#client;
    if (client?.seated) return "playing";
    if (this.#ending && !DELIBERATE.includes(this.#ending.code ?? "")) return "ended";
    if (client?.state === "reconnecting" || client?.room) return "reconnecting";
    const betweenRooms = this.#room && !this.#ending;
    return this.#waiting || betweenRooms ? "connecting" : "idle";
  }

  #update() {
    const room = this.#client?.room;
    if (room && room !== this.#room) this.#followRoom(room);
    if (isInterrupted(this.#state) && !isInterrupted(this.#bar.dataset.state)) {
      this.#graceTimer ??= setTimeout(() => this.#draw(), GRACE);
    } else {
      this.#draw();
    }
  }

  #draw() {
    clearTimeout(this.#graceTimer);
    this.#graceTimer = undefined;
    const state = this.#state;
    if (state === "playing" && this.#failure.text === this.#words.labelOffline) this.#failure.show();
    this.#bar.dataset.state = state;
    if (state === "ended") {
      this.#connection.show(this.explain(this.#ending), {
        textContent: this.#words.labelAgain,
        onclick: () => location.reload(),
      });
    } else {
      const { labelConnecting, labelReconnecting } = this.#words;
      this.#connection.show(
        { connecting: labelConnecting, reconnecting: labelReconnecting, idle: "", playing: "" }[state],
      );
    }
  }
}

/** @param {string} [state] */
const isInterrupted = (state = "idle") => state !== "playing" && state !== "idle";

/** @param {unknown} thrown */
const asError = (thrown) => (thrown instanceof Error ? thrown : new Error(String(thrown)));
