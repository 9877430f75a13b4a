import { Entity } from "./entity.js";
import { addScaled, completed, copyPose, fromExact, samePose, toRotation, withinBounds } from "./geometry.js";
import { PendingShift } from "./pending-shift.js";
import { Predictor } from "./predictor.js";
import { difference, patched } from "./props.js";
import { Ride } from "./ride.js";
import { Track } from "./track.js";
import { stopAtWalls } from "./walls-move.js";

/** @import { Clock } from "./clock.js" */
/** @import { Correct, Riding, Self, SelfState, Snapshot } from "./decode.js" */
/** @import { PoseBody, ReportBody } from "./encode.js" */
/** @import { Moment } from "./moves.js" */
/** @import { Seat } from "./seat.js" */
/** @import { Pose, Props, RoomConfig, RotationInput, Vec } from "./types.js" */
/** @import { Walls } from "./walls.js" */

/** A page that has called move within this many milliseconds is expected to call it again. */
const WALKING = 100;

/** The player's own entity, or a spectator's camera, and what to report about it. */
export class Avatar {
  /** @type {Entity} */
  entity;
  /**
   * Set while the player rides something, in a room where it moves itself.
   * @type {Ride | undefined}
   */
  ride;
  /**
   * Kept apart from the entity's, which the application may change and hand back to move.
   * @type {Pose}
   */
  #pose;
  #unsent = false;
  #unacknowledged = false;
  #number = 0;
  /** The number of the newest pose or input that the server has applied. */
  #applied = 0;
  /**
   * Since when the server has applied none of the poses or inputs that it is being sent.
   * @type {number | undefined}
   */
  #ignoredSince;
  #corrections = 0;
  /** The tick of the newest self state taken. */
  #tick = 0;
  /** @type {{clock: Clock, track: Track} | undefined} */
  #time;
  #movedAt = Number.NEGATIVE_INFINITY;
  /** Why a move has been stopped, "bounds" or "blocked", if the page has yet to be told. */
  #stopReason = "";
  /** Whether #settle is queued or running. */
  #settling = false;
  #pendingShift;
  #config;
  #events;
  #now;
  #seat;

  /**
   * @param {Seat} seat
   * @param {() => number} now
   */
  constructor(seat, now) {
    const { config, events, objects } = seat;
    this.entity = new Entity({ plane: () => this.#config.plane, objects, draw: () => this.#draw() });
    this.#pose = copyPose(this.entity);
    this.#seat = seat;
    this.#config = config;
    this.#events = events;
    this.#now = now;
    this.#pendingShift = new PendingShift(now);
    this.predictor = new Predictor(
      events,
      (error) => seat.fail(error),
      now,
      (state) => this.#show(state),
    );
  }

  /**
   * Starts an attachment.
   * @param {Self} self
   * @param {{tick: number, clock: Clock, config: RoomConfig, resumed: boolean}} attachment
   */
  restart({ entityId, kind, state, props, shifts, riding }, { tick, clock, config, resumed }) {
    const patch = difference(this.entity.props, props);
    const corrected = !resumed || state.corrections !== this.#corrections;
    this.#config = config;
    const shifted = resumed && corrected && this.#applyShifts({ reason: "server", state, shifts });
    const moved = corrected && !shifted;
    this.#tick = 0;
    this.#time = { clock, track: new Track(clock, tick, this.#motion(state), props) };
    Object.assign(this.entity, { entityId, kind, props });
    this.#unsent ||= this.#unacknowledged;
    this.#unacknowledged = false;
    this.#number = resumed ? Math.max(this.#number, state.input) : state.input;
    if (!resumed) this.predictor.reset();
    if (moved || this.#serverMoves) this.#overwrite(state, tick, moved, riding);
    if (patch) this.#events.emit("props", this.entity, patch);
    if (moved) this.#announce(resumed ? "server" : "rejoin");
  }

  /**
   * @param {Partial<Vec>} position
   * @param {RotationInput} [rotation]
   * @param {Walls} [walls]
   */
  move(position, rotation, walls) {
    const wanted = this.complete(position);
    const turned = rotation === undefined ? this.#pose.rotation : toRotation(rotation, this.#config);
    if (this.#moveOnParent({ position: wanted, rotation: turned })) return;
    const inside = withinBounds(wanted, this.#config);
    const pose = {
      // A spectator's camera, which has no entity, goes through walls.
      position: walls && this.entity.entityId ? stopAtWalls(walls, this.#pose.position, inside) : inside,
      rotation: turned,
    };
    if (pose.position !== wanted) this.#stopReason = pose.position === inside ? "bounds" : "blocked";
    this.#unsent ||= !samePose(pose, this.#pose);
    this.#movedAt = this.#now();
    this.#show(pose);
    this.#settleSoon();
  }

  /**
   * @param {Partial<Vec>} position
   * @returns {Vec} With the present value of each coordinate that it leaves out.
   */
  complete(position) {
    return completed(position, this.#pose.position);
  }

  /**
   * @param {number} parentId An entity with a deck.
   * @param {Pose} offset
   */
  stepOn(parentId, offset) {
    this.ride = new Ride(parentId, true, offset);
    this.#pendingShift.clear();
    this.reportAgain();
    this.#followParent();
  }

  reportAgain() {
    this.#unsent = true;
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
   * @param {Correct} correction
   * @param {number} tick
   */
  correct(correction, tick) {
    if (this.#applyShifts(correction)) return;
    const { reason, state, riding } = correction;
    this.#overwrite(state, tick, reason === "teleport", riding);
    this.#announce(reason);
  }

  /** @param {Snapshot} snapshot */
  acknowledge({ input, self, tick }) {
    if (input >= this.#number) this.#unacknowledged = false;
    if (input !== this.#applied) this.#ignoredSince = undefined;
    this.#applied = input;
    if (self && this.#serverMoves) this.#overwrite(self, tick, false);
  }

  /** Samples the inputs that have fallen due, or moves a player who stands still with its parent or by its pending shift. */
  advance() {
    if (!this.#time) return;
    if (this.#serverMoves) {
      this.predictor.advance(this.#time.clock, this.#config);
      this.#show(this.predictor.state);
    } else if (this.ride) {
      this.#followParent();
    } else if (this.#now() - this.#movedAt > WALKING) {
      // While the player walks, each call of move applies a part instead, so that it is in step with the page's frames.
      this.#settleSoon();
    }
  }

  /** @returns {ReportBody | undefined} */
  report() {
    const body = this.#serverMoves ? { inputs: this.predictor.inputs } : this.#numberedPose();
    const owed = "inputs" in body ? body.inputs.length > 0 : this.#unacknowledged;
    this.#ignoredSince = owed ? (this.#ignoredSince ?? this.#now()) : undefined;
    return owed ? body : undefined;
  }

  /** For how many milliseconds the client has been sending moves of which the server has applied none. */
  get unacknowledgedFor() {
    return this.#ignoredSince === undefined ? 0 : this.#now() - this.#ignoredSince;
  }

  /** @returns {Moment} */
  moment() {
    if (!this.#serverMoves) return this.#numberedPose();
    const { number, inputs } = this.predictor;
    return { number, corrections: this.#corrections, pose: this.#pose, inputs: [...inputs] };
  }

  /**
   * @param {Pose} wanted
   * @returns {boolean} False if the player rides nothing, or has now stepped off.
   */
  #moveOnParent(wanted) {
    if (!this.ride) return false;
    const outcome = this.ride.step(wanted, this.#seat.deckOf(this.ride.parentId), this.#config);
    this.#unsent ||= outcome !== "still";
    if (outcome === "off") this.ride = undefined;
    this.#followParent();
    return outcome !== "off";
  }

  #followParent() {
    const { ride } = this;
    const parent = ride && this.#seat.relations.drawParent(ride.parentId);
    if (parent) this.#show(ride.standOn(parent));
  }

  /** @returns {PoseBody} The pose with all of the server's shifts, whether or not the page has been shown them yet. */
  #numberedPose() {
    if (this.#unsent) this.#number++;
    this.#unacknowledged ||= this.#unsent;
    this.#unsent = false;
    const counts = { number: this.#number, corrections: this.#corrections };
    if (this.ride) return { ...counts, pose: this.ride.offset, parentId: this.ride.parentId };
    const position = addScaled(this.#pose.position, this.#pendingShift.left, 1);
    return { ...counts, pose: { position, rotation: this.#pose.rotation } };
  }

  /**
   * Applies a correction by adding its shifts to the position, which keeps the moves that the player has made since.
   * @param {Omit<Correct, "op">} correction
   * @returns {boolean} False if the client has missed more corrections than there are shifts.
   */
  #applyShifts({ reason, state, shifts }) {
    const missed = state.corrections - this.#corrections;
    if (this.#serverMoves || missed < 1 || missed > shifts.length) return false;
    const stoppedThere = reason !== "push" && state.input === this.#number && !this.#unsent;
    this.#corrections = state.corrections;
    // A new pose tells the server that the client has heard.
    this.#unsent = true;
    // The shifts are for a pose in the world, from before the player began to ride, and so no longer apply.
    if (this.ride) return true;
    if (stoppedThere) {
      this.#pendingShift.clear();
      this.#show({ position: state.position, rotation: this.#pose.rotation });
      this.#announce(reason);
    } else {
      for (const shift of shifts.slice(-missed)) this.#pendingShift.add(shift, reason);
    }
    return true;
  }

  /**
   * Applies the part of the pending shift that is due, and emits "correct", once the page's running code has finished.
   * A page that keeps a position of its own may call move several times and then store it, and must not be interrupted.
   */
  #settleSoon() {
    if (this.#settling || !(this.#stopReason || this.#pendingShift.pending)) return;
    this.#settling = true;
    queueMicrotask(() => {
      this.#settle();
      // Only now, or a handler that moves out of bounds would be called without end.
      this.#settling = false;
    });
  }

  #settle() {
    const part = this.#pendingShift.take();
    if (part) this.#show({ position: addScaled(this.#pose.position, part, 1), rotation: this.#pose.rotation });
    if (part || this.#stopReason) this.#announce(part ? this.#pendingShift.reason : this.#stopReason);
  }

  get #serverMoves() {
    return this.#config.movement === "server";
  }

  /**
   * Replaces the player's pose with the server's.
   * @param {SelfState} state
   * @param {number} tick
   * @param {boolean} snap
   * @param {Riding} [riding]
   */
  #overwrite(state, tick, snap, riding) {
    const offset = riding && { position: riding.position, rotation: fromExact(riding.rotation, this.#config) };
    this.ride = offset && new Ride(riding.parentId, riding.walks, offset);
    const motion = this.#motion(state);
    this.#pendingShift.clear();
    this.#unsent = false;
    this.#unacknowledged = false;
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
    this.#stopReason = "";
  }

  /** @returns {Pose & {props: Props}} */
  #draw() {
    // Where the server moves the player, one who rides is drawn as others see it.
    if (!this.#serverMoves) return this.#drawOwn();
    return this.#seat.relations.draw(this.entity.entityId, { draw: () => this.#drawOwn() });
  }

  /** @returns {Pose & {props: Props}} */
  #drawOwn() {
    const { props } = this.entity;
    if (this.#time && this.#serverMoves && !this.predictor.game?.step) return this.#time.track.draw();
    this.advance();
    if (!this.#time || !this.#serverMoves) return { ...copyPose(this.#pose), props };
    return { ...this.predictor.draw(this.#time.clock), props };
  }
}
