import { fromPayload, MAX_INPUT, toPayload } from "./encode.js";
import { VicinityError } from "./errors.js";
import { addScaled, blend, copyPose, toRotation, turn, ZERO } from "./geometry.js";

/** @import { Clock } from "./clock.js" */
/** @import { Emitter } from "./emitter.js" */
/** @import { Input } from "./encode.js" */
/** @import { Motion, Pose, Prediction, RoomConfig, Rotation } from "./types.js" */

/** A correction fades to 1/e of its size in this many milliseconds. */
const FADE = 100;
/** After a longer stall of the page, in milliseconds, the inputs that were missed are not made up. */
const MAX_CATCH_UP = 250;

/** Server movement: samples an input per tick, and runs the game's step ahead of the server. */
export class Predictor {
  /**
   * Unacknowledged inputs, at most a second's worth. Sampling waits while it is full.
   * @type {Input[]}
   */
  inputs = [];
  /**
   * The server's state with every unacknowledged input applied.
   * @type {Motion}
   */
  state = { position: ZERO, rotation: ZERO, velocity: ZERO };
  /** @type {Prediction<any> | undefined} */
  game;
  /** @type {Pose} */
  #previous = this.state;
  #number = 0;
  /** The send tick for which an input was last due. */
  #tick = 0;
  /** What is left of past corrections, as of `at`. */
  #offset = { position: ZERO, rotation: /** @type {Rotation} */ (ZERO), turning: 0, at: 0 };
  #busy = false;
  #events;
  #fail;
  #now;
  #show;

  /**
   * @param {Emitter} events
   * @param {(error: VicinityError) => void} fail
   * @param {() => number} now
   * @param {(state: Motion) => void} show Given the state before each input is sampled, which the game may read.
   */
  constructor(events, fail, now, show) {
    this.#show = show;
    this.#events = events;
    this.#fail = fail;
    this.#now = now;
  }

  /** The number of the newest input. */
  get number() {
    return this.#number;
  }

  /**
   * Samples the inputs that have fallen due.
   * @param {Clock} clock
   * @param {RoomConfig} config
   */
  advance(clock, config) {
    // The game's input function may well ask where the player is drawn.
    if (this.#busy) return;
    const tick = Math.floor(clock.sendTick());
    const missed = tick - this.#tick;
    this.#tick = tick;
    this.#busy = true;
    for (let due = missed > 1 + MAX_CATCH_UP / clock.tickTime ? 1 : missed; due > 0; due--) {
      this.#previous = this.state;
      if (this.inputs.length < config.tickRate) this.#events.call(() => this.#sample(clock, config));
    }
    this.#busy = false;
  }

  /**
   * Starts again from a state of the server's. What is drawn does not jump, but drifts to the new path.
   * @param {Motion} state
   * @param {number} input The number of the last input in it.
   * @param {RoomConfig} config
   */
  reconcile(state, input, config) {
    const before = this.state;
    this.#number = Math.max(this.#number, input);
    this.inputs = this.inputs.filter(({ number }) => number > input);
    this.state = state;
    this.#busy = true;
    this.#events.call(() => {
      for (const pending of this.inputs) this.#apply(pending, config);
    });
    this.#busy = false;

    const shift = addScaled(this.state.position, before.position, -1);
    const offset = this.#fade();
    offset.position = addScaled(offset.position, shift, -1);
    this.#previous = { position: addScaled(this.#previous.position, shift, 1), rotation: this.#previous.rotation };
    if (!near(before.rotation, this.state.rotation)) {
      offset.rotation = turn(before.rotation, offset.rotation, offset.turning);
      offset.turning = 1;
      this.#previous.rotation = this.state.rotation;
    }
    if (!Number.isFinite(offset.position.x + offset.position.y + offset.position.z)) this.snap();
  }

  /** Draws the predicted state at once. */
  snap() {
    this.#previous = this.state;
    this.#offset = { position: ZERO, rotation: this.state.rotation, turning: 0, at: this.#now() };
  }

  /** Forgets the inputs of a seat that is gone. */
  reset() {
    this.inputs = [];
    this.#number = 0;
  }

  /**
   * @param {Clock} clock
   * @returns {Pose} A pose between the last two predicted states.
   */
  draw(clock) {
    const pose = blend(this.#previous, this.state, Math.max(0, Math.min(1, clock.sendTick() - this.#tick)));
    const offset = this.#fade();
    return {
      position: addScaled(pose.position, offset.position, 1),
      rotation: turn(pose.rotation, offset.rotation, offset.turning),
    };
  }

  /**
   * @param {Clock} clock
   * @param {RoomConfig} config
   */
  #sample(clock, config) {
    if (!this.game) return;
    this.#show(this.state);
    const payload = toPayload(this.game.input());
    if (payload.bytes.length > MAX_INPUT) {
      const problem = `an input is ${payload.bytes.length} bytes, and the limit is ${MAX_INPUT}`;
      this.#fail(new VicinityError("too_large", problem));
      return;
    }
    const input = { number: ++this.#number, seen: clock.seen(), payload };
    this.inputs.push(input);
    this.#apply(input, config);
  }

  /**
   * @param {Input} input
   * @param {RoomConfig} config
   */
  #apply(input, config) {
    if (!this.game?.step) return;
    const state = { ...copyPose(this.state), velocity: { ...this.state.velocity } };
    this.game.step(state, fromPayload(input.payload), 1 / config.tickRate);
    this.state = {
      position: { ...ZERO, ...state.position },
      rotation: toRotation(state.rotation, config),
      velocity: { ...ZERO, ...state.velocity },
    };
  }

  #fade() {
    const offset = this.#offset;
    const at = this.#now();
    const left = Math.exp((offset.at - at) / FADE);
    return Object.assign(offset, {
      position: addScaled(ZERO, offset.position, left),
      turning: offset.turning * left,
      at,
    });
  }
}

/**
 * Rotations travel as 32-bit floats, so the server's never quite equals the prediction.
 * @param {Rotation} a
 * @param {Rotation} b
 */
const near = (a, b) => Math.hypot(a.x - b.x, a.y - b.y, a.z - b.z, (a.w ?? 0) - (b.w ?? 0)) < 1e-4;
