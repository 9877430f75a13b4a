// The cells of a map, and their encoded form (docs/tilemap.md).

import { malformed, Reader } from "./bytes.js";
import { clamp } from "./geometry.js";

/** @typedef {{x: number, y: number}} Point */

const FORM_BITS = 1;
const FORM_RUNS = 2;

// The limits of a layout, as in tilemap/layout.go.
const MAX_SIDE = 4096;
export const MAX_CELLS = 2048 * 2048;
const MAX_ORIGIN = 2 ** 20;
const MIN_CELL_SIZE = 0.0001;
const MAX_CELL_SIZE = 10000;
const MAX_ASPECT = 100;

/**
 * Math.hypot is avoided, since Go does not match it bit for bit.
 * @param {number} x
 * @param {number} y
 */
export const lengthOf = (x, y) => Math.sqrt(x * x + y * y);

/**
 * @param {Point} a
 * @param {Point} b
 */
export const distance = (a, b) => lengthOf(a.x - b.x, a.y - b.y);

/**
 * Rounds down to a whole number from low to high. NaN gives low.
 * @param {number} value
 * @param {number} low
 * @param {number} high
 */
export const floorWithin = (value, low, high) => (value > low ? Math.min(Math.floor(value), high) : low);

/** A rectangle of cells. Here x and y count cells from the origin, and everything outside is a wall. */
export class Grid {
  /** Counts the calls of `setWall`, so that what was worked out from the cells can be known to be out of date. */
  version = 0;

  /** @param {Uint8Array} bytes What Go's `Grid.Encode` wrote. Anything else throws `bad_message`. */
  constructor(bytes) {
    const reader = new Reader(bytes);
    const form = reader.u8();
    this.cellWidth = reader.f64();
    this.cellHeight = reader.f64();
    this.originColumn = reader.sv();
    this.originRow = reader.sv();
    this.columns = reader.uv();
    this.rows = reader.uv();
    if (!this.#withinLimits()) throw malformed("the grid is beyond its limits");

    /** A length too small to see, by which a body may overlap a wall. */
    this.skin = Math.min(this.cellWidth, this.cellHeight) / 65536;
    /** 1 for a wall, row by row. */
    this.cells = new Uint8Array(this.columns * this.rows);
    if (form === FORM_BITS) this.#readBits(reader);
    else if (form === FORM_RUNS) this.#readRuns(reader);
    else throw malformed(`the grid has the unknown form ${form}`);
    if (!reader.done) throw malformed("the grid has more than its cells");
  }

  /**
   * @param {number} x
   * @param {number} y
   */
  contains(x, y) {
    return x >= 0 && x < this.columns && y >= 0 && y < this.rows;
  }

  /**
   * @param {number} x
   * @param {number} y
   */
  wall(x, y) {
    return !this.contains(x, y) || this.cells[y * this.columns + x] === 1;
  }

  /**
   * Closes or opens a cell. A cell outside the grid stays a wall.
   * @param {number} x
   * @param {number} y
   * @param {boolean} wall
   */
  setWall(x, y, wall) {
    if (!this.contains(x, y)) return;
    this.cells[y * this.columns + x] = wall ? 1 : 0;
    this.version++;
  }

  /** @param {Point} point */
  inWall(point) {
    return this.wall(this.columnAt(point.x), this.rowAt(point.y));
  }

  /** @param {number} x */
  leftOf(x) {
    return (this.originColumn + x) * this.cellWidth;
  }

  /** @param {number} y */
  topOf(y) {
    return (this.originRow + y) * this.cellHeight;
  }

  /**
   * The x at a coordinate, going no further than one cell outside the grid.
   * @param {number} coordinate
   */
  columnAt(coordinate) {
    const first = this.originColumn;
    return floorWithin(coordinate / this.cellWidth, first - 1, first + this.columns) - first;
  }

  /**
   * The y at a coordinate, going no further than one cell outside the grid.
   * @param {number} coordinate
   */
  rowAt(coordinate) {
    const first = this.originRow;
    return floorWithin(coordinate / this.cellHeight, first - 1, first + this.rows) - first;
  }

  /**
   * The radius with which a body meets walls. Even a point has a little, so that it cannot slip between two walls
   * that touch at a corner.
   * @param {number} radius
   */
  solid(radius) {
    return Math.max(radius || 0, 4 * this.skin);
  }

  /**
   * Whether a point is in a wall, or nearer to one than `reach`.
   * @param {Point} point
   * @param {number} reach
   */
  overlaps(point, reach) {
    if (this.inWall(point)) return true;
    for (let y = this.rowAt(point.y - reach); y <= this.rowAt(point.y + reach); y++) {
      for (let x = this.columnAt(point.x - reach); x <= this.columnAt(point.x + reach); x++) {
        if (!this.wall(x, y)) continue;
        const nearestX = clamp(point.x, this.leftOf(x), this.leftOf(x + 1));
        const nearestY = clamp(point.y, this.topOf(y), this.topOf(y + 1));
        if (lengthOf(point.x - nearestX, point.y - nearestY) < reach) return true;
      }
    }
    return false;
  }

  #withinLimits() {
    const short = Math.min(this.cellWidth, this.cellHeight);
    const long = Math.max(this.cellWidth, this.cellHeight);
    const count = this.columns * this.rows;
    const sizeFits = count >= 1 && count <= MAX_CELLS && Math.max(this.columns, this.rows) <= MAX_SIDE;
    const cellFits = short >= MIN_CELL_SIZE && long <= MAX_CELL_SIZE && long / short <= MAX_ASPECT;
    return sizeFits && cellFits && Math.max(Math.abs(this.originColumn), Math.abs(this.originRow)) <= MAX_ORIGIN;
  }

  /** @param {Reader} reader */
  #readBits(reader) {
    let byte = 0;
    for (let i = 0; i < this.cells.length; i++) {
      if (i % 8 === 0) byte = reader.u8();
      this.cells[i] = (byte >> (i % 8)) & 1;
    }
  }

  /** @param {Reader} reader */
  #readRuns(reader) {
    let different = 0;
    for (let i = 0; i < this.cells.length; different ^= 1) {
      const end = i + reader.uv();
      if (end > this.cells.length) throw malformed("the grid has more than its cells");
      for (; i < end; i++) {
        const above = this.cells[i - this.columns] ?? 1;
        this.cells[i] = above ^ different;
      }
    }
  }
}
