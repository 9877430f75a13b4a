import { approach } from "./clock.js";
import { addScaled, copyPose, samePose, turnInto } from "./geometry.js";

/** @import { Clock } from "./clock.js" */
/** @import { Pose, Props, Rotation, Vec } from "./types.js" */

/** Past this many poses or sets of props waiting to be drawn, the oldest is skipped. */
const MAX_HISTORY = 256;
/** A longer gap between poses, in milliseconds, is a rest, unless such gaps come at a steady rate. */
const LONG_GAP = 1000;
/** Long gaps are steady if they differ by no more than this factor. */
const STEADY = 1.5;
/** A longer gap, in milliseconds, is always a rest. */
const MAX_GAP = 10_000;
/** An entity's own time runs up to this much fast or slow while its delay adapts. */
const SLEW = 0.4;
/** One that is far behind runs faster: at the pace that would make up for it in this many milliseconds. */
const CATCH_UP = 1000;

/** An entity that comes out of the crowd catches up with itself in a refresh, or at most this many milliseconds. */
const MAX_APPROACH = 1000;

/** Every draw reuses this, so as to make no garbage. */
const progress = { t: 0 };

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
  #lastDraw = 0;
  /**
   * What is added to the position at the draw tick `from`. It fades to nothing over `ticks`.
   * @type {{offset: Vec, from: number, ticks: number} | undefined}
   */
  #approach;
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
    // If no snapshot has arrived in between, the gap is the link's and says nothing of the entity.
    this.#learnCadence(last.tick >= this.#clock.previous ? interval : gap);
    this.#adaptWhileStill();
    const knownStill = gap * tickTime > LONG_GAP || Math.max(stillAt, this.#repeated) > last.tick;
    // One missed beat is a report that came late, and is better smoothed over.
    const rested = knownStill && gap > 1.5 * this.#cadence + interval / 2;
    // Whatever happened, it sets off from where it has been drawn.
    const start = Math.max(rested ? tick - this.#cadence : 0, Math.min(this.#advance(), tick - interval));
    if (start > last.tick) this.#poses.add({ tick: start, pose: last.pose, snap: false });
    this.#poses.add({ tick, pose: copyPose(pose), snap });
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
    const { position, rotation } = copyPose(this.#poses.current.pose);
    this.drawInto(position, rotation);
    return { position, rotation, props: this.#props.current.props };
  }

  /**
   * @param {Vec} position
   * @param {Rotation} [rotation]
   */
  drawInto(position, rotation) {
    const tick = this.#advance();
    const from = this.#poses.current;
    const next = this.#poses.next;
    const to = next && !next.snap && tick > from.tick ? next : from;
    const share = to === from ? 0 : (tick - from.tick) / (to.tick - from.tick);
    const start = from.pose.position;
    const end = to.pose.position;
    position.x = start.x + (end.x - start.x) * share;
    position.y = start.y + (end.y - start.y) * share;
    position.z = start.z + (end.z - start.z) * share;
    progress.t = share;
    if (rotation) turnInto(rotation, from.pose.rotation, to.pose.rotation, progress);
    this.#addApproach(position);
  }

  /**
   * Starts the entity from where it was drawn in the crowd, which is about a refresh behind.
   * @param {Vec} drawn
   * @param {number} period The crowd's, in milliseconds.
   */
  comeFrom(drawn, period) {
    const offset = addScaled(drawn, this.#poses.current.pose.position, -1);
    this.#approach = { offset, from: this.#lastDraw, ticks: Math.min(period, MAX_APPROACH) / this.#clock.tickTime };
  }

  /** @param {Vec} position */
  #addApproach(position) {
    if (!this.#approach) return;
    const { offset, from, ticks } = this.#approach;
    const left = 1 - (this.#lastDraw - from) / ticks;
    if (left <= 0 || this.#poses.current.snap) {
      this.#approach = undefined;
      return;
    }
    position.x += offset.x * left;
    position.y += offset.y * left;
    position.z += offset.z * left;
  }

  /** @param {number} gap Ticks between the two newest poses. */
  #learnCadence(gap) {
    const { interval, tickTime } = this.#clock;
    this.#gaps = [...this.#gaps.slice(1), gap];
    const least = Math.min(...this.#gaps);
    const alike = this.#gaps.filter((other) => other <= least * STEADY).length;
    // It takes three steady gaps to believe in a slow rate. After that, one of the three may be a loss or a rest.
    const needed = this.#cadence * tickTime > LONG_GAP ? 2 : 3;
    const isRate = least * tickTime <= LONG_GAP || (least * tickTime <= MAX_GAP && alike >= needed);
    this.#cadence = isRate ? Math.max(interval, least) : interval;
  }

  /** Changes the delay at once if the entity is drawn standing at its newest pose, where the change cannot show. */
  #adaptWhileStill() {
    const stillFor = this.#advance() - this.#poses.newest.tick;
    if (stillFor > 0) this.#extraDelay = Math.min(this.#wantedDelay, this.#extraDelay + stillFor);
  }

  get #wantedDelay() {
    return this.#cadence - this.#clock.interval;
  }

  /** @returns {number} The tick at which this entity is drawn now. */
  #advance() {
    this.#seek();
    return this.#lastDraw - this.#extraDelay;
  }

  /** This is kept out of #advance so that V8 inlines #advance, and then need not allocate the fraction that it returns. */
  #seek() {
    const draw = this.#clock.drawTick();
    const behind = (this.#extraDelay - this.#wantedDelay) * this.#clock.tickTime;
    const reach = (draw - this.#lastDraw) * Math.max(SLEW, behind / CATCH_UP);
    this.#lastDraw = draw;
    this.#extraDelay = approach(this.#extraDelay, this.#wantedDelay, reach);
    const tick = draw - this.#extraDelay;
    this.#poses.seek(tick);
    this.#props.seek(tick);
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
