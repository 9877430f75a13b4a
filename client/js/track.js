import { approach } from "./clock.js";
import { blend, copyPose, samePose } from "./geometry.js";

/** @import { Clock } from "./clock.js" */
/** @import { Pose, Props } from "./types.js" */

/** Past this many poses or sets of props waiting to be drawn, the oldest is skipped. */
const MAX_HISTORY = 256;
/** A longer gap between poses, in milliseconds, is a rest and not a slow rate of updates. */
const MAX_GAP = 1000;
/** An entity's own time runs up to this much fast or slow while its delay adapts. */
const SLEW = 0.4;

/** The recent past of one entity, to draw it between the poses that arrived. */
export class Track {
  /** @type {History<{tick: number, pose: Pose, snap: boolean}>} */
  #poses;
  /** @type {History<{tick: number, props: Props}>} */
  #props;
  /** The last gaps between poses, in ticks. */
  #gaps;
  /**
   * The least of them, since the others may be losses. An entity that is seldom updated is drawn that much
   * later, so that it has a pose to head for.
   */
  #cadence;
  #extraDelay = 0;
  #repeated = 0;
  #lastDraw;
  #clock;

  /**
   * @param {Clock} clock
   * @param {number} tick
   * @param {Pose} pose
   * @param {Props} props
   */
  constructor(clock, tick, pose, props) {
    this.#clock = clock;
    this.#poses = new History({ tick, pose: copyPose(pose), snap: false });
    this.#props = new History({ tick, props });
    this.#cadence = clock.interval;
    this.#gaps = [clock.interval, clock.interval, clock.interval];
    this.#lastDraw = clock.drawTick();
  }

  /**
   * @param {number} tick
   * @param {Pose} pose
   * @param {boolean} snap Whether it got there by teleport.
   * @param {number} stillAt The last tick before this one at which it is known not to have moved since its previous pose.
   */
  addPose(tick, pose, snap, stillAt) {
    const last = this.#poses.newest;
    if (tick <= last.tick) {
      last.snap ||= snap;
      return;
    }
    // The server repeats a pose until it is acknowledged.
    if (samePose(pose, last.pose)) {
      this.#repeated = tick;
      return;
    }
    const { interval, tickTime } = this.#clock;
    const gap = tick - last.tick;
    const long = gap * tickTime > MAX_GAP;
    // One missed beat is a report that came late, and is better smoothed over.
    const rested = long || (Math.max(stillAt, this.#repeated) > last.tick && gap > 1.5 * this.#cadence + interval / 2);
    // Whatever happened, it sets off from where it has been drawn.
    const start = Math.max(rested ? tick - this.#cadence : 0, Math.min(this.#advance(), tick - interval));
    if (start > last.tick) this.#poses.add({ tick: start, pose: last.pose, snap: false });
    this.#poses.add({ tick, pose: copyPose(pose), snap });
    if (long) return;
    this.#gaps = [...this.#gaps.slice(1), gap];
    this.#cadence = Math.max(interval, Math.min(...this.#gaps));
  }

  /**
   * @param {number} tick
   * @param {Props} props
   */
  addProps(tick, props) {
    this.#advance();
    this.#props.add({ tick, props });
  }

  /** @returns {Pose & {props: Props}} */
  draw() {
    const tick = this.#advance();
    const { current: from, next: to } = this.#poses;
    const moving = to && !to.snap && tick > from.tick;
    const pose = moving ? blend(from.pose, to.pose, (tick - from.tick) / (to.tick - from.tick)) : copyPose(from.pose);
    return { ...pose, props: this.#props.current.props };
  }

  /** @returns {number} The tick at which this entity is drawn now. */
  #advance() {
    const draw = this.#clock.drawTick();
    const reach = (draw - this.#lastDraw) * SLEW;
    this.#lastDraw = draw;
    this.#extraDelay = approach(this.#extraDelay, this.#cadence - this.#clock.interval, reach);
    const tick = draw - this.#extraDelay;
    this.#poses.seek(tick);
    this.#props.seek(tick);
    return tick;
  }
}

/**
 * The entry in force, and those still to come.
 * @template {{tick: number}} T
 */
class History {
  /** @type {T[]} */
  #coming = [];

  /** @param {T} first */
  constructor(first) {
    this.current = first;
  }

  /** @returns {T | undefined} */
  get next() {
    return this.#coming[0];
  }

  get newest() {
    return this.#coming.at(-1) ?? this.current;
  }

  /** @param {T} entry */
  add(entry) {
    if (this.#coming.push(entry) > MAX_HISTORY) this.#pass();
  }

  /** @param {number} tick */
  seek(tick) {
    while (this.next && this.next.tick <= tick) this.#pass();
  }

  #pass() {
    this.current = this.#coming.shift() ?? this.current;
  }
}
