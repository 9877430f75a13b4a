import { Emitter, expectOneOf } from "./emitter.js";
import { VicinityError } from "./errors.js";
import { addScaled, clamp } from "./geometry.js";
import { Caller } from "./voice-caller.js";
import { Microphone } from "./voice-microphone.js";
import { CENTRED, place, UNSEEN } from "./voice-place.js";
import { Playback } from "./voice-playback.js";

/** @import { Platform } from "./platform.js" */
/** @import { Session } from "./session.js" */
/** @import { MicrophoneRequest } from "./voice-microphone.js" */

/**
 * @typedef {object} VoiceOptions
 * @property {MicrophoneRequest} [microphone] `true`, constraints such as `{deviceId}`, or a track of your own.
 *   Without it, the player only listens.
 * @property {"spatial" | "flat" | "none"} [playback] "spatial" plays each voice from its speaker's direction.
 *   "flat" varies only the volume. "none" plays nothing, so that you can play `voice.slots` yourself.
 */

/**
 * One incoming audio stream. The server gives each slot to one speaker at a time.
 * @typedef {object} VoiceSlot
 * @property {MediaStream} stream
 * @property {string} playerId The speaker's id, or "" while the slot is unused.
 * @property {boolean} speaking
 * @property {boolean} placed False for a voice that is heard from any distance, as from a stage.
 */

/**
 * @typedef {object} VoiceEvents
 * @property {[]} change `state`, `error`, `microphone`, `microphoneError`, `muted`, `silenced` or `autoplayBlocked` has changed.
 * @property {[speaking: ReadonlySet<string>]} speaking `voice.speaking` has changed.
 * @property {[audible: ReadonlySet<string>]} audible `voice.audible` has changed.
 * @property {[slots: readonly VoiceSlot[]]} slots `voice.slots` has changed.
 */

/** The volume and direction of the voices are updated at most this often, in milliseconds. */
const PLACE_EVERY = 40;
/** How long the player's moves may go unanswered, beyond the usual wait, before the microphone is held back. In milliseconds. */
const MOVES_OVERDUE = 300;

/** Proximity voice chat. It follows the player from room to room, until you close it or the client. */
export class Voice {
  /** How loud the other players are, from 0 to 1. */
  volume = 1;
  /**
   * Which way the listener faces, in radians. Set it if the camera does not turn with the player.
   * By default it is the player's own heading on the plane xz, and 0 on the plane xy.
   * @type {number | undefined}
   */
  heading;
  #muted = false;
  #closed = false;
  /** @type {ReadonlySet<string>} */
  #speaking = new Set();
  /** @type {ReadonlySet<string>} */
  #audible = new Set();
  /** @type {readonly VoiceSlot[]} */
  #slots = [];
  /**
   * The values that each event was last emitted for.
   * @type {Map<string, unknown[]>}
   */
  #announced = new Map();
  #placeAt = 0;
  #events;
  #caller;
  #microphone;
  #playback;
  #session;
  #platform;

  /**
   * A Voice comes from `room.voice`.
   * @param {Session} session
   * @param {Platform} platform
   * @param {NonNullable<VoiceOptions["playback"]>} playback
   */
  constructor(session, platform, playback) {
    const step = () => this.#step();
    this.#session = session;
    this.#platform = platform;
    this.#events = new Emitter(platform.report);
    this.#caller = new Caller(session, platform, step);
    this.#microphone = new Microphone(step);
    this.#playback = playback === "none" ? undefined : new Playback(playback === "spatial", step);
    session.voice = { step, control: (message) => this.#caller.control(message) };
    step();
  }

  /** Keeps Vue from wrapping this object in a proxy, which could not reach the private fields. */
  get [Symbol.toStringTag]() {
    return "VicinityVoice";
  }

  /**
   * The state of the voice connection. While that is "unavailable", `error` says why, and the SDK keeps trying.
   * @returns {"connecting" | "connected" | "unavailable" | "closed"}
   */
  get state() {
    if (this.#closed) return "closed";
    if (this.#caller.error) return "unavailable";
    return this.#caller.call?.connected ? "connected" : "connecting";
  }

  /** Why `state` is "unavailable". */
  get error() {
    return this.#caller.error;
  }

  /** The open microphone's track, if there is one. */
  get microphone() {
    return this.#microphone.track;
  }

  /** Why the microphone that was last asked for could not be opened. */
  get microphoneError() {
    return this.#microphone.error;
  }

  /** Set this to send nothing while the microphone stays open, as for push-to-talk. */
  get muted() {
    return this.#muted;
  }

  set muted(muted) {
    this.#muted = muted;
    this.#step();
  }

  /** Whether the server keeps this player from being heard, because a moderator has muted it or it is a spectator. */
  get silenced() {
    return Boolean(this.#caller.status.muted);
  }

  /** Whether the browser refuses to play sound yet. Any click or key press on the page ends that. */
  get autoplayBlocked() {
    return !this.#closed && Boolean(this.#playback?.autoplayBlocked);
  }

  /** The ids of the players who are heard speaking now. This player's own id is among them while it speaks. */
  get speaking() {
    return this.#speaking;
  }

  /** The ids of the nearest 32 players who would be heard if they spoke. */
  get audible() {
    return this.#audible;
  }

  /** The incoming audio streams and the speaker in each, for a page that plays them itself. */
  get slots() {
    return this.#slots;
  }

  /**
   * @template {keyof VoiceEvents} K
   * @param {K} event
   * @param {(...args: VoiceEvents[K]) => void} handler
   * @returns {() => void} Removes the handler.
   */
  on(event, handler) {
    expectOneOf("the event", event, ["change", "speaking", "audible", "slots"]);
    return this.#events.on(event, handler);
  }

  /**
   * Opens, changes or closes the microphone. If a new one fails to open, this rejects and the old one stays open.
   * @param {MicrophoneRequest} microphone `true`, constraints such as `{deviceId}`, a track of your own, or `false`.
   */
  async setMicrophone(microphone) {
    if (this.#closed && microphone) throw new VicinityError("closed", "the voice is closed");
    await this.#microphone.set(microphone);
  }

  /**
   * Plays the voices on another device. It rejects with "output_unavailable" if the browser cannot.
   * @param {string} deviceId From `enumerateDevices`, or "" for the default.
   */
  async setOutput(deviceId) {
    await this.#playback?.setDevice(deviceId);
  }

  /** Closes the microphone and the voice connection. The player stays in the room. */
  close() {
    if (this.#closed) return;
    this.#closed = true;
    this.#session.voice = undefined;
    this.#caller.hangUp();
    void this.#microphone.set(false);
    this.#playback?.close();
    this.#announce();
  }

  #step() {
    if (this.#session.state === "closed") this.close();
    if (this.#closed) return;
    this.#caller.step();
    const sending = this.state === "connected" && !this.#muted && this.#serverKnowsPlace();
    this.#caller.call?.send((sending && this.microphone) || null);
    this.#announce();
    this.#placeVoices();
  }

  /**
   * The server chooses listeners by the player's last known position. If the game's connection stalled while voice
   * went on, a player who then walked into a private zone would still be heard outside it.
   */
  #serverKnowsPlace() {
    const { seated, seating, rtt } = this.#session;
    const { seat } = seating;
    if (!seated || !seat) return false;
    return seat.avatar.unacknowledgedFor <= rtt + 1000 / seat.config.sendRate + MOVES_OVERDUE;
  }

  /** Brings what the page can read up to date, and then emits an event for each part that has changed. */
  #announce() {
    const { status, audible, call } = this.#caller;
    const streams = call?.streams ?? [];
    const speaking = status.slots.flatMap(({ player, speaking }) => (player && speaking ? [player] : []));
    if (status.speaking) speaking.push(this.#session.player.id);
    const slots = streams.map((stream, i) => {
      const { player = "", speaking = false, placed = false } = status.slots[i] ?? {};
      return { stream, playerId: player, speaking, placed };
    });

    if (this.#differs("streams", streams)) this.#playback?.play(streams);
    /** @type {[keyof VoiceEvents, ...unknown[]][]} */
    const due = [];
    const { state, error, microphone, microphoneError, muted, silenced, autoplayBlocked } = this;
    if (this.#differs("change", [state, error, microphone, microphoneError, muted, silenced, autoplayBlocked]))
      due.push(["change"]);
    if (this.#differs("slots", slots.flatMap(Object.values))) {
      this.#slots = slots;
      this.#placeAt = 0;
      due.push(["slots", slots]);
    }
    if (this.#differs("speaking", speaking.sort())) {
      this.#speaking = new Set(speaking);
      due.push(["speaking", this.#speaking]);
    }
    if (this.#differs("audible", audible)) {
      this.#audible = new Set(audible);
      due.push(["audible", this.#audible]);
    }
    for (const [event, ...args] of due) this.#events.emit(event, ...args);
  }

  /**
   * @param {string} part
   * @param {unknown[]} values
   * @returns {boolean} Whether they are not those of the last call for that part.
   */
  #differs(part, values) {
    const old = this.#announced.get(part) ?? [];
    this.#announced.set(part, values);
    return old.length !== values.length || values.some((value, i) => value !== old[i]);
  }

  #placeVoices() {
    const { room, seat } = this.#session.seating;
    const earshot = seat?.joined.voice;
    const now = this.#platform.now();
    if (!this.#playback || !room || !earshot || now < this.#placeAt) return;
    this.#placeAt = now + PLACE_EVERY;
    const { plane } = room.config;
    const listener = room.self.smoothed();
    const heading = this.heading ?? (plane === "xy" ? 0 : listener.heading);
    const volume = clamp(this.volume || 0, 0, 1);
    for (const [i, { playerId, placed }] of this.#slots.entries()) {
      if (!playerId) continue;
      const position = room.entities.get(playerId)?.smoothed().position;
      let placement = placed ? UNSEEN : CENTRED;
      if (placed && position) placement = place(addScaled(position, listener.position, -1), heading, plane, earshot);
      // Seen from above, there is only left and right.
      this.#playback.place(i, { ...placement, gain: placement.gain * volume }, plane === "xy" ? "equalpower" : "HRTF");
    }
  }
}
