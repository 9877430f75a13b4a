import { BLOCK, FIELDS, JUMP } from "./crowd-packet.js";

/** @import { CrowdPacket, Mark } from "./crowd-packet.js" */
/** @import { Vec } from "./types.js" */

/** A glide takes this many times the gap between refreshes, so that one which is a little late causes no halt. */
const STRETCH = 1.1;
/** A glide lasts at most this many periods, however long the member has gone without an update. */
const MAX_PERIODS = 8;

/** A slot is shown if its flags are exactly PRESENT. */
const PRESENT = 1;
const IN_VIEW = 2;

// Each slot has a row of numbers, which describes its glide from one position to another. FROM and TO are each x, y
// and z. START is when the glide began, in milliseconds, and PACE is the share of it that is covered per millisecond.
// TICK is when the server last updated the slot.
const FROM = 0;
const TO = 3;
const START = 6;
const PACE = 7;
const TICK = 8;
const ROW = 9;

/** What an attachment has been told of the crowd, by slot. */
export class CrowdTable {
  #rows = new Float64Array(0);
  #looks = new Uint16Array(0);
  #flags = new Uint8Array(0);
  #own = -1;

  /** The members that are shown. Each array is the start of a buffer that has room for every slot. */
  #listed = { slots: new Uint32Array(0), appearances: new Uint8Array(0), positions: new Float32Array(0) };
  #listIsStale = false;

  #step = 0;
  /** In milliseconds. */
  #period = 1000;
  #tickTime = 50;
  #now;

  /** @param {() => number} now */
  constructor(now) {
    this.#now = now;
  }

  /** The milliseconds from one refresh to the next. */
  get period() {
    return this.#period;
  }

  /**
   * Empties the table, since slots last only as long as an attachment.
   * @param {{tickRate: number, crowdRate?: number, crowdStep?: number}} joined
   */
  restart({ tickRate, crowdRate = 1, crowdStep = 0 }) {
    this.#rows.fill(0);
    this.#flags.fill(0);
    this.#own = -1;
    this.#listIsStale = true;
    this.#step = crowdStep;
    this.#period = 1000 / crowdRate;
    this.#tickTime = 1000 / tickRate;
  }

  /** @param {CrowdPacket} packet */
  apply({ tick, own, sections }) {
    const now = this.#now();
    const step = this.#step;
    this.#own = own;
    this.#listIsStale = true;
    for (const { block, places, values } of sections) {
      this.#reserve((block + 1) * BLOCK);
      for (let place = 0, member = 0; place < BLOCK; place++) {
        const slot = block * BLOCK + place;
        if (member === places.length || places[member] !== place) {
          this.#noteGone(slot, tick);
          continue;
        }
        const at = FIELDS * member;
        member++;
        if (!this.#notePresent(slot, tick, values[at + 3] ?? 0, now)) continue;
        for (let axis = 0; axis < 3; axis++) this.#rows[slot * ROW + TO + axis] = (values[at + axis] ?? 0) * step;
      }
    }
  }

  /**
   * Stops showing a member that has become an entity in view.
   * @param {Mark} mark
   * @returns {Vec | undefined} Where it was drawn, if it was.
   */
  enterView({ slot, look }) {
    this.#reserve(slot + 1);
    const wasShown = this.#flags[slot] === PRESENT && !this.#hasJumped(slot, look);
    this.#setFlag(slot, IN_VIEW, true);
    if (!wasShown) return undefined;
    this.#restartGlide(slot, this.#now(), this.#period);
    const [x = 0, y = 0, z = 0] = this.#rows.subarray(slot * ROW + FROM);
    return { x, y, z };
  }

  /**
   * Lets an entity that has left the view go on as a member, from where it is drawn.
   * @param {Mark} mark
   * @param {number} tick
   * @param {Vec} drawn
   * @param {Vec} newest
   */
  leaveView({ slot, look }, tick, drawn, newest) {
    this.#reserve(slot + 1);
    this.#setFlag(slot, IN_VIEW, false);
    const now = this.#now();
    if (this.#notePresent(slot, tick, look, now)) this.#rows.set([newest.x, newest.y, newest.z], slot * ROW + TO);
    if (this.#hasJumped(slot, look)) return;
    this.#restartGlide(slot, now, this.#period);
    this.#rows.set([drawn.x, drawn.y, drawn.z], slot * ROW + FROM);
  }

  /**
   * Frees the slot of an entity that has gone from sight altogether.
   * @param {number} slot
   * @param {number} tick
   */
  leaveSight(slot, tick) {
    this.#setFlag(slot, IN_VIEW, false);
    this.#noteGone(slot, tick);
  }

  /** The arrays of the members that are shown, by slot. `positions` is as the last `draw` left it. */
  list() {
    if (this.#listIsStale) this.#relist();
    return this.#listed;
  }

  /** @returns {Float32Array} */
  draw() {
    const { slots, positions } = this.list();
    const rows = this.#rows;
    const now = this.#now();
    for (let i = 0; i < slots.length; i++) {
      const row = /** @type {number} */ (slots[i]) * ROW;
      const left = shareLeft(rows, row, now);
      positions[3 * i] = along(rows, row, left);
      positions[3 * i + 1] = along(rows, row + 1, left);
      positions[3 * i + 2] = along(rows, row + 2, left);
    }
    return positions;
  }

  /**
   * Sets a slot off on a new glide, whose end the caller must fill in.
   * @param {number} slot
   * @param {number} tick
   * @param {number} look
   * @param {number} now
   * @returns {boolean} False if the slot has had a newer update.
   */
  #notePresent(slot, tick, look, now) {
    const row = slot * ROW;
    const gap = (tick - (this.#rows[row + TICK] ?? 0)) * this.#tickTime;
    if (gap <= 0) return false;
    if ((this.#flags[slot] ?? 0) & PRESENT && !this.#hasJumped(slot, look)) {
      this.#restartGlide(slot, now, Math.min(Math.max(gap, this.#period), MAX_PERIODS * this.#period));
    } else {
      this.#rows[row + START] = Number.NEGATIVE_INFINITY;
      this.#rows[row + PACE] = 1;
    }
    this.#rows[row + TICK] = tick;
    this.#looks[slot] = look;
    this.#setFlag(slot, PRESENT, true);
    return true;
  }

  /**
   * @param {number} slot
   * @param {number} tick
   */
  #noteGone(slot, tick) {
    if (tick <= (this.#rows[slot * ROW + TICK] ?? 0)) return;
    this.#rows[slot * ROW + TICK] = tick;
    this.#setFlag(slot, PRESENT, false);
  }

  /**
   * Makes a slot's glide start now, from where it has got to.
   * @param {number} slot
   * @param {number} now
   * @param {number} gap Milliseconds until the next update is expected.
   */
  #restartGlide(slot, now, gap) {
    const rows = this.#rows;
    const row = slot * ROW;
    const left = shareLeft(rows, row, now);
    for (let axis = 0; axis < 3; axis++) rows[row + FROM + axis] = along(rows, row + axis, left);
    rows[row + START] = now;
    rows[row + PACE] = 1 / (STRETCH * gap);
  }

  /**
   * @param {number} slot
   * @param {number} look
   */
  #hasJumped(slot, look) {
    return (((this.#looks[slot] ?? 0) ^ look) & JUMP) !== 0;
  }

  /**
   * @param {number} slot
   * @param {number} flag
   * @param {boolean} on
   */
  #setFlag(slot, flag, on) {
    const flags = this.#flags[slot] ?? 0;
    this.#flags[slot] = on ? flags | flag : flags & ~flag;
    this.#listIsStale = true;
  }

  #relist() {
    const flags = this.#flags;
    const slots = new Uint32Array(this.#listed.slots.buffer);
    const appearances = new Uint8Array(this.#listed.appearances.buffer);
    let count = 0;
    for (let slot = 0; slot < flags.length; slot++) {
      if (flags[slot] !== PRESENT || slot === this.#own) continue;
      slots[count] = slot;
      appearances[count++] = (this.#looks[slot] ?? 0) % JUMP;
    }
    this.#listIsStale = false;
    if (count === this.#listed.slots.length) return;
    this.#listed = {
      slots: slots.subarray(0, count),
      appearances: appearances.subarray(0, count),
      positions: new Float32Array(this.#listed.positions.buffer, 0, 3 * count),
    };
  }

  /** @param {number} slots */
  #reserve(slots) {
    if (slots <= this.#flags.length) return;
    const size = Math.max(slots, 2 * this.#flags.length);
    this.#rows = copyInto(new Float64Array(size * ROW), this.#rows);
    this.#looks = copyInto(new Uint16Array(size), this.#looks);
    this.#flags = copyInto(new Uint8Array(size), this.#flags);
    this.#listed = {
      slots: new Uint32Array(size).subarray(0, 0),
      appearances: new Uint8Array(size).subarray(0, 0),
      positions: new Float32Array(3 * size).subarray(0, 0),
    };
    this.#listIsStale = true;
  }
}

/**
 * @param {Float64Array} rows
 * @param {number} row
 * @param {number} now
 * @returns {number} The share of a glide that is still to go.
 */
function shareLeft(rows, row, now) {
  const left = 1 - (now - /** @type {number} */ (rows[row + START])) * /** @type {number} */ (rows[row + PACE]);
  return Math.max(left, 0);
}

/**
 * @param {Float64Array} rows
 * @param {number} axis The start of a row, plus 0, 1 or 2.
 * @param {number} left
 */
function along(rows, axis, left) {
  const to = /** @type {number} */ (rows[axis + TO]);
  const from = /** @type {number} */ (rows[axis + FROM]);
  return to + (from - to) * left;
}

/**
 * @template {Float64Array | Uint16Array | Uint8Array} T
 * @param {T} larger
 * @param {T} old
 */
function copyInto(larger, old) {
  larger.set(old);
  return larger;
}
