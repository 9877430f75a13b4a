import { addScaled, copyPose, distance } from "./geometry.js";
import { compose } from "./placement.js";
import { applyRecord, dequantise, ORIGIN } from "./record.js";
import { Track } from "./track.js";

/** @import { Clock } from "./clock.js" */
/** @import { Offset } from "./decode.js" */
/** @import { Entity } from "./entity.js" */
/** @import { Pose, Props, RoomConfig, Vec } from "./types.js" */

/**
 * A stretch of time, from a tick on, in which an entity is drawn in one way: on a parent (`offsets`), at the pose that
 * this page gives it (`own`), or else from its snapshots.
 * @typedef {{tick: number, parentId: number, offsets?: Track, own?: {pose: Pose}}} Stage
 */

/**
 * @typedef {object} Related
 * @property {string} owner
 * @property {number} tick When the server last stated its parent.
 * @property {Stage} newest
 * @property {Stage[]} stages The one being drawn, and those to come.
 * @property {boolean} [isParent] Whether something has been drawn on it.
 * @property {{stage: Stage | undefined, position: Vec, at: number}} [drawn] How, where and when it was last drawn.
 * @property {{by: Vec, at: number}} [gap] The jump at its last change of stage, which fades.
 */

/** A rider and a walker are drawn at different delays, so stepping on or off jumps. That fades over this many milliseconds. */
const FADE = 200;
/** A jump of more than this share of the view's radius is a teleport. */
const LONGEST_FADE = 0.1;
/** No true chain of parents is longer than this. Updates that arrive out of order can make a cycle for a moment. */
const MAX_DEPTH = 8;
/** A page that draws nothing, as in a hidden tab, keeps no more stages than this. */
const MAX_STAGES = 16;

/** Knows the owner and the parent of each entity that has either, and draws riders together with what they ride. */
export class Relations {
  /** @type {Map<number, Related>} */
  #byId = new Map();
  /**
   * Parents as they have been drawn in the running task, so that all of one picture agree on where they are.
   * @type {Map<number, Pose & {props: Props}>}
   */
  #drawnParents = new Map();
  #depth = 0;
  #seat;
  #now;

  /**
   * @param {{clock: Clock | undefined, config: RoomConfig, find: (entityId: number) => Entity<any> | undefined}} seat
   * @param {() => number} now
   */
  constructor(seat, now) {
    this.#seat = seat;
    this.#now = now;
  }

  /** @param {number} entityId */
  has(entityId) {
    return this.#byId.has(entityId);
  }

  /** @param {number} entityId */
  ownerOf(entityId) {
    return this.#byId.get(entityId)?.owner ?? "";
  }

  /** @param {number} entityId */
  parentOf(entityId) {
    return this.#byId.get(entityId)?.newest.parentId ?? 0;
  }

  /** @param {number} entityId */
  forget(entityId) {
    this.#byId.delete(entityId);
  }

  /**
   * @param {number} entityId
   * @param {string} owner
   */
  setOwner(entityId, owner) {
    this.#related(entityId).owner = owner;
  }

  /**
   * @param {Offset} offset
   * @param {number} tick
   * @param {{pose: Pose} | undefined} own Where this page has put the entity, if it owns it.
   * @param {boolean} atOnce Whether there is nothing older to draw first.
   */
  setParent({ entityId, parentId, record }, tick, own, atOnce) {
    const { clock, config } = this.#seat;
    const related = this.#related(entityId);
    const offset = record && dequantise(applyRecord(ORIGIN, record), config);
    if (!clock) return;
    // A frame that has been overtaken by a snapshot still says who the owner is.
    const overtaken = tick < related.tick;
    const { newest } = related;
    related.tick = Math.max(related.tick, tick);
    const staysOnParent = newest.parentId !== 0 && (overtaken || parentId === newest.parentId);
    if (staysOnParent) {
      if (offset && !overtaken) newest.offsets?.addPose(tick, offset, false, 0);
    } else if (offset && !overtaken) {
      this.#beginStage(related, { tick, parentId, offsets: new Track(clock, tick, offset, {}) }, atOnce);
    } else if (newest.parentId !== 0 || newest.own !== own) {
      this.#beginStage(related, { tick: related.tick, parentId: 0, own }, atOnce || own !== undefined);
    }
  }

  /** Ends a picture, so that parents are drawn afresh for the next. */
  clearDrawnParents() {
    this.#drawnParents.clear();
  }

  /**
   * @param {number} parentId
   * @returns {Pose | undefined} Where to draw it now, if it is in view.
   */
  drawParent(parentId) {
    const parent = this.#seat.find(parentId);
    if (!parent || this.#depth > MAX_DEPTH) return undefined;
    this.#related(parentId).isParent = true;
    this.#depth++;
    try {
      return parent.smoothed();
    } finally {
      this.#depth--;
    }
  }

  /**
   * @param {number} entityId
   * @param {{draw: () => Pose & {props: Props}}} track What is known of it in the world.
   * @returns {Pose & {props: Props}}
   */
  draw(entityId, track) {
    const related = this.#byId.get(entityId);
    if (!related) return track.draw();
    const { props, ...inWorld } = related.isParent ? this.#drawOnce(entityId, track) : track.draw();
    const stage = this.#stageOf(related);
    const parent = stage.offsets && this.drawParent(stage.parentId);
    const placed = parent && stage.offsets ? compose(parent, stage.offsets.draw()) : stage.own?.pose;
    const pose = copyPose(placed ?? inWorld);
    return { position: this.#fade(related, placed && stage, pose.position), rotation: pose.rotation, props };
  }

  /**
   * @param {number} entityId
   * @returns {Related}
   */
  #related(entityId) {
    const stage = { tick: 0, parentId: 0 };
    const related = this.#byId.get(entityId) ?? { owner: "", tick: 0, newest: stage, stages: [stage] };
    this.#byId.set(entityId, related);
    return related;
  }

  /**
   * @param {Related} related
   * @param {Stage} stage
   * @param {boolean} atOnce
   */
  #beginStage(related, stage, atOnce) {
    related.newest = stage;
    related.stages = atOnce ? [stage] : [...related.stages.slice(1 - MAX_STAGES), stage];
  }

  /** @param {Related} related */
  #stageOf({ stages, newest }) {
    const tick = this.#seat.clock?.drawTick() ?? 0;
    while (stages[1] && stages[1].tick <= tick) stages.shift();
    return stages[0] ?? newest;
  }

  /**
   * @param {number} entityId
   * @param {{draw: () => Pose & {props: Props}}} track
   */
  #drawOnce(entityId, track) {
    if (this.#drawnParents.size === 0) queueMicrotask(() => this.clearDrawnParents());
    const drawn = this.#drawnParents.get(entityId) ?? track.draw();
    this.#drawnParents.set(entityId, drawn);
    return drawn;
  }

  /**
   * @param {Related} related
   * @param {Stage | undefined} stage The stage that has placed the entity, if it is not drawn as snapshots have it.
   * @param {Vec} position
   */
  #fade(related, stage, position) {
    const now = this.#now();
    const last = related.drawn;
    if (last && last.stage !== stage) {
      const isNear = distance(last.position, position) < this.#seat.config.viewRadius * LONGEST_FADE;
      const fades = isNear && !stage?.own && now - last.at < FADE;
      related.gap = fades ? { by: addScaled(last.position, position, -1), at: now } : undefined;
    }
    const { gap } = related;
    const faded = gap && now - gap.at < FADE ? addScaled(position, gap.by, 1 - (now - gap.at) / FADE) : position;
    related.drawn = { stage, position: { ...faded }, at: now };
    return faded;
  }
}
