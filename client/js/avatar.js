import { Entity } from "./entity.js";
import { copyPose, fromExact, samePose, toRotation } from "./geometry.js";
import { Predictor } from "./predictor.js";
import { difference, patched } from "./props.js";
import { Track } from "./track.js";

/** @import { Clock } from "./clock.js" */
/** @import { Self, SelfState, Snapshot } from "./decode.js" */
/** @import { Emitter } from "./emitter.js" */
/** @import { ReportBody } from "./encode.js" */
/** @import { VicinityError } from "./errors.js" */
/** @import { Pose, Props, RoomConfig, RotationInput, Vec } from "./types.js" */

/** The player's own entity, or a spectator's camera, and what to report about it. */
export class Avatar {
  /** @type {Entity} */
  entity = new Entity({ plane: () => this.#config.plane, draw: () => this.#draw() });
  /**
   * Kept apart from the entity's, which the application may change and hand back to move.
   * @type {Pose}
   */
  #pose = copyPose(this.entity);
  #unsent = false;
  #unacknowledged = false;
  #number = 0;
  #corrections = 0;
  /** The tick of the newest self state taken. */
  #tick = 0;
  /** @type {{clock: Clock, track: Track} | undefined} */
  #time;
  #config;
  #events;

  /**
   * @param {RoomConfig} config
   * @param {Emitter} events
   * @param {(error: VicinityError) => void} fail
   * @param {() => number} now
   */
  constructor(config, events, fail, now) {
    this.#config = config;
    this.#events = events;
    this.predictor = new Predictor(events, fail, now);
  }

  /**
   * Starts an attachment.
   * @param {Self} self
   * @param {{tick: number, clock: Clock, config: RoomConfig, resumed: boolean}} attachment
   */
  restart({ entityId, kind, state, props }, { tick, clock, config, resumed }) {
    const patch = difference(this.entity.props, props);
    const moved = !resumed || state.corrections !== this.#corrections;
    this.#config = config;
    this.#tick = 0;
    this.#time = { clock, track: new Track(clock, tick, this.#motion(state), props) };
    Object.assign(this.entity, { entityId, kind, props });
    this.#unsent ||= this.#unacknowledged;
    this.#unacknowledged = false;
    this.#number = state.input;
    if (!resumed) this.predictor.reset();
    if (moved || this.#serverMoves) this.#take(state, tick, moved);
    if (patch) this.#events.emit("props", this.entity, patch);
    if (moved) this.#announce(resumed ? "server" : "rejoin");
  }

  /**
   * @param {Partial<Vec>} position
   * @param {RotationInput} [rotation]
   */
  move(position, rotation) {
    const pose = {
      position: this.complete(position),
      rotation: rotation === undefined ? this.#pose.rotation : toRotation(rotation, this.#config),
    };
    this.#unsent ||= !samePose(pose, this.#pose);
    this.#show(pose);
  }

  /**
   * @param {Partial<Vec>} position
   * @returns {Vec} With the present value of each coordinate that it leaves out.
   */
  complete(position) {
    if (typeof position !== "object" || !position) throw new TypeError("a position must be an object like {x, y, z}");
    const now = this.#pose.position;
    return { x: position.x ?? now.x, y: position.y ?? now.y, z: position.z ?? now.z };
  }

  /**
   * @param {Props} patch
   * @param {number} tick
   */
  patch(patch, tick) {
    this.entity.props = patched(this.entity.props, patch);
    this.#time?.track.addProps(tick, this.entity.props);
    this.#events.emit("props", this.entity, patch);
  }

  /**
   * @param {string} reason
   * @param {SelfState} state
   * @param {number} tick
   */
  correct(reason, state, tick) {
    this.#take(state, tick, reason === "teleport");
    this.#announce(reason);
  }

  /** @param {Snapshot} snapshot */
  acknowledge({ input, self, tick }) {
    if (input >= this.#number) this.#unacknowledged = false;
    if (self && this.#serverMoves) this.#take(self, tick, false);
  }

  /** Samples the inputs that have fallen due. */
  advance() {
    if (!this.#time || !this.#serverMoves) return;
    this.predictor.advance(this.#time.clock, this.#config);
    this.#show(this.predictor.state);
  }

  /** @returns {ReportBody | undefined} */
  report() {
    if (this.#serverMoves) return this.predictor.inputs.length ? { inputs: this.predictor.inputs } : undefined;
    if (this.#unsent) this.#number++;
    this.#unacknowledged ||= this.#unsent;
    this.#unsent = false;
    return this.#unacknowledged
      ? { number: this.#number, corrections: this.#corrections, pose: this.#pose }
      : undefined;
  }

  get #serverMoves() {
    return this.#config.movement === "server";
  }

  /**
   * @param {SelfState} state
   * @param {number} tick
   * @param {boolean} snap
   */
  #take(state, tick, snap) {
    const motion = this.#motion(state);
    this.#unsent = this.#unacknowledged = false;
    this.#corrections = Math.max(this.#tick ? this.#corrections : 0, state.corrections);
    if (!this.#serverMoves) {
      this.#show(motion);
      return;
    }
    // A correction in a frame may have been overtaken by later snapshots.
    if (tick >= this.#tick) this.predictor.reconcile(motion, state.input, this.#config);
    this.#tick = Math.max(this.#tick, tick);
    this.#time?.track.addPose(tick, motion, snap, 0);
    if (snap) this.predictor.snap();
    this.#show(this.predictor.state);
  }

  /** @param {SelfState} state */
  #motion({ position, rotation, velocity }) {
    return { position, rotation: fromExact(rotation, this.#config), velocity };
  }

  /** @param {Pose} pose */
  #show(pose) {
    this.#pose = pose;
    Object.assign(this.entity, copyPose(pose));
  }

  /** @param {string} reason */
  #announce(reason) {
    this.#events.emit("correct", { reason, ...copyPose(this.#pose), heading: this.entity.heading });
  }

  /** @returns {Pose & {props: Props}} */
  #draw() {
    const { props } = this.entity;
    if (!this.#time || !this.#serverMoves) return { ...copyPose(this.#pose), props };
    if (!this.predictor.game?.step) return this.#time.track.draw();
    this.advance();
    return { ...this.predictor.draw(this.#time.clock), props };
  }
}
