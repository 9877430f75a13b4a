import { lengthOf } from "./walls-grid.js";
import { Lattice } from "./walls-lattice.js";
import { findPath } from "./walls-path.js";
import { clear, slide } from "./walls-sweep.js";

/** @import { Vec } from "./types.js" */
/** @import { Grid, Point } from "./walls-grid.js" */

/**
 * A cell of a map. The cell at column 0 and row 0 has its top left corner at the point 0, 0.
 * @typedef {{column: number, row: number}} Cell
 */

/**
 * The walls of a room's map, for collisions, line of sight and paths. It is the page's counterpart of Go's
 * `tilemap.Grid`. Everything outside the map is a wall.
 *
 * A body is a circle with a centre and a radius. The radius is the player's, unless you pass another.
 *
 * Positions are in the room's coordinates, so on the plane xz the map's y is their z. Walls have no height: a
 * position that is returned has the height of the one that you passed.
 */
export class Walls {
  #grid;
  /**
   * The lattice for the radius that was last asked about.
   * @type {Lattice | undefined}
   */
  #lattice;
  #xy;

  /**
   * Walls come from `room.walls`.
   * @param {Grid} grid
   * @param {{plane?: "xz" | "xy", body?: number}} [options]
   */
  constructor(grid, { plane = "xy", body = 0 } = {}) {
    this.#grid = grid;
    this.#xy = plane === "xy";
    /**
     * The player's radius.
     * @readonly
     */
    this.body = body;
    const { originColumn, originRow, columns, rows, cellWidth, cellHeight } = this.#grid;
    /**
     * The number and size of the cells. `origin` is the top left cell.
     * @readonly
     */
    this.layout = { origin: { column: originColumn, row: originRow }, columns, rows, cellWidth, cellHeight };
  }

  /** Keeps Vue from wrapping this object in a proxy, which could not reach the private fields. */
  get [Symbol.toStringTag]() {
    return "VicinityWalls";
  }

  /**
   * Returns the cell that a position is in. That cell may be outside the map.
   * @param {Partial<Vec>} position
   * @returns {Cell}
   */
  cellAt(position) {
    const { x, y } = this.#point(position);
    return { column: Math.floor(x / this.#grid.cellWidth), row: Math.floor(y / this.#grid.cellHeight) };
  }

  /**
   * Whether a cell is a wall.
   * @param {Cell} cell
   */
  wall({ column, row }) {
    return this.#grid.wall(column - this.#grid.originColumn, row - this.#grid.originRow);
  }

  /**
   * Whether a body at a position overlaps no wall. It may touch one.
   * @param {Partial<Vec>} position
   * @param {number} [radius]
   */
  fits(position, radius = this.body) {
    return !this.#grid.overlaps(this.#point(position), radius - 2 * this.#grid.skin);
  }

  /**
   * Whether a body can move in a straight line without meeting a wall. With a radius of 0, that is line of sight.
   * @param {Partial<Vec>} from
   * @param {Partial<Vec>} to
   * @param {number} [radius]
   */
  clear(from, to, radius = this.body) {
    return clear(this.#grid, this.#point(from), this.#point(to), radius);
  }

  /**
   * Returns where a body ends up if it moves by an offset, sliding along the walls that it meets. The result is
   * exactly that of Go's `Entity.Slide`, so use it for prediction.
   * @param {Partial<Vec>} from
   * @param {Partial<Vec>} by
   * @param {number} [radius]
   * @returns {Vec}
   */
  slide(from, by, radius = this.body) {
    const end = slide(this.#grid, this.#point(from), this.#point(by), radius);
    return this.#position(end, this.#height(from) + this.#height(by));
  }

  /**
   * Returns the position itself if a body fits there. Otherwise it returns the nearest spot with room for the square
   * around the body, which may be on the far side of a wall, or undefined if there is none.
   * @param {Partial<Vec>} position
   * @param {number} [radius]
   * @param {number} [within] How far away the spot may be.
   * @returns {Vec | undefined}
   */
  nearest(position, radius = this.body, within = Infinity) {
    const grid = this.#grid;
    const point = this.#point(position);
    if (!Number.isFinite(lengthOf(point.x, point.y))) return undefined;
    const free = !grid.overlaps(point, grid.solid(radius) - 0.75 * grid.skin);
    const spot = free ? point : this.#latticeFor(radius).nearestSpot(point, within);
    return spot && this.#position(spot, this.#height(position));
  }

  /**
   * Returns the points of a short path around the walls, including both ends. It returns undefined if the body does
   * not fit at `to`, or cannot get there. A click may be on a wall, so pass it through `nearest` first.
   * @param {Partial<Vec>} from
   * @param {Partial<Vec>} to
   * @param {number} [radius]
   * @returns {Vec[] | undefined}
   */
  path(from, to, radius = this.body) {
    if (!this.fits(to, radius)) return undefined;
    const start = this.#point(from);
    const end = this.#point(to);
    const points = this.clear(from, to, radius) ? [start, end] : findPath(this.#latticeFor(radius), start, end);
    return points?.map((point) => this.#position(point, this.#height(from)));
  }

  /**
   * @param {Partial<Vec>} position
   * @returns {Point}
   */
  #point({ x = 0, y = 0, z = 0 }) {
    return { x, y: this.#xy ? y : z };
  }

  /** @param {Partial<Vec>} position */
  #height({ y = 0, z = 0 }) {
    return this.#xy ? z : y;
  }

  /**
   * @param {Point} point
   * @param {number} height
   * @returns {Vec}
   */
  #position({ x, y }, height) {
    return this.#xy ? { x, y, z: height } : { x, y: height, z: y };
  }

  /** @param {number} radius */
  #latticeFor(radius) {
    const grid = this.#grid;
    if (this.#lattice?.radius !== grid.solid(radius) || this.#lattice.version !== grid.version) {
      this.#lattice = new Lattice(grid, radius);
    }
    return this.#lattice;
  }
}
