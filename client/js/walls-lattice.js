// The places for a body of one size, as in tilemap/lattice.go and tilemap/nearest.go.

import { clamp } from "./geometry.js";
import { distance, floorWithin } from "./walls-grid.js";
import { clear } from "./walls-sweep.js";

/** @import { Grid, Point } from "./walls-grid.js" */

const UNLABELED = -1;

/**
 * A body is given the smallest block of cells that holds it. A node is a place for that block, named by the x and y of
 * its top left cell. A lattice must be made again when a wall changes.
 */
export class Lattice {
  #blockColumns;
  #blockRows;
  /** For each node, 0 if the block does not fit, and otherwise a number that all connected nodes share. */
  #regions;

  /**
   * @param {Grid} grid
   * @param {number} radius
   */
  constructor(grid, radius) {
    this.grid = grid;
    this.version = grid.version;
    this.radius = grid.solid(radius);
    const width = 2 * this.radius - grid.skin;
    this.#blockColumns = floorWithin(width / grid.cellWidth, 0, grid.columns) + 1;
    this.#blockRows = floorWithin(width / grid.cellHeight, 0, grid.rows) + 1;
    this.#regions = new Int32Array(grid.cells.length);
    this.#markFreeNodes();
    this.#labelRegions();
  }

  /**
   * @param {number} x
   * @param {number} y
   */
  region(x, y) {
    return this.grid.contains(x, y) ? (this.#regions[y * this.grid.columns + x] ?? 0) : 0;
  }

  /**
   * @param {number} x
   * @param {number} y
   */
  free(x, y) {
    return this.region(x, y) !== 0;
  }

  /**
   * The middle of the block at a node.
   * @param {Point} node
   * @returns {Point}
   */
  position(node) {
    const { low, high } = this.#extent(node);
    return { x: (low.x + high.x) / 2, y: (low.y + high.y) / 2 };
  }

  /**
   * A nearby node that the body can walk straight to.
   * @param {Point} point
   */
  nodeFor(point) {
    if (this.grid.inWall(point)) return undefined;
    if (this.#blockColumns === 1 && this.#blockRows === 1) {
      return { x: this.grid.columnAt(point.x), y: this.grid.rowAt(point.y) };
    }
    const { low, high } = this.#extent({ x: 0, y: 0 });
    return this.#nearestNode(point, distance(low, high), (node) => {
      const position = this.position(node);
      return clear(this.grid, point, position, this.radius) ? distance(point, position) : Infinity;
    });
  }

  /**
   * The nearest spot with room for the square around the body.
   * @param {Point} point
   * @param {number} within
   */
  nearestSpot(point, within) {
    const node = this.#nearestNode(point, within, (node) => distance(point, this.#spotAt(node, point)));
    return node && this.#spotAt(node, point);
  }

  /** @param {Point} node */
  #extent({ x, y }) {
    return {
      low: { x: this.grid.leftOf(x), y: this.grid.topOf(y) },
      high: { x: this.grid.leftOf(x + this.#blockColumns), y: this.grid.topOf(y + this.#blockRows) },
    };
  }

  /**
   * The spot nearest to a point among those within half a cell of a free node's position.
   * @param {Point} node
   * @param {Point} point
   * @returns {Point}
   */
  #spotAt(node, point) {
    const { radius, grid } = this;
    const { low, high } = this.#extent(node);
    const middle = this.position(node);
    const inside = {
      x: clamp(point.x, low.x + radius, high.x - radius),
      y: clamp(point.y, low.y + radius, high.y - radius),
    };
    const reaching = {
      x: clamp(point.x, middle.x - grid.cellWidth / 2, middle.x + grid.cellWidth / 2),
      y: clamp(point.y, middle.y - grid.cellHeight / 2, middle.y + grid.cellHeight / 2),
    };
    const neighborX = point.x < middle.x ? node.x - 1 : node.x + 1;
    const neighborY = point.y < middle.y ? node.y - 1 : node.y + 1;
    const freeAcross = this.free(neighborX, node.y);
    const freeDown = this.free(node.x, neighborY);
    const across = { x: reaching.x, y: inside.y };
    const down = { x: inside.x, y: reaching.y };
    if (freeAcross && freeDown && this.free(neighborX, neighborY)) return reaching;
    if (freeAcross && (!freeDown || distance(point, across) <= distance(point, down))) return across;
    return freeDown ? down : inside;
  }

  /**
   * The free node with the least cost, if that is at most `limit`, found in growing rings around a point.
   * @param {Point} point
   * @param {number} limit
   * @param {(node: Point) => number} cost
   */
  #nearestNode(point, limit, cost) {
    const { grid } = this;
    const centerX = grid.columnAt(point.x - ((this.#blockColumns - 1) / 2) * grid.cellWidth);
    const centerY = grid.rowAt(point.y - ((this.#blockRows - 1) / 2) * grid.cellHeight);
    const cell = Math.min(grid.cellWidth, grid.cellHeight);
    let least = Math.min(limit, Number.MAX_VALUE);
    /** @type {Point | undefined} */
    let best;
    for (let ring = 0; ring <= Math.max(grid.columns, grid.rows) && (ring - 1) * cell <= least; ring++) {
      for (let y = Math.max(centerY - ring, 0); y <= Math.min(centerY + ring, grid.rows - 1); y++) {
        const step = Math.abs(y - centerY) === ring ? 1 : 2 * ring;
        for (let x = centerX - ring; x <= centerX + ring; x += step) {
          const candidate = this.free(x, y) ? cost({ x, y }) : Infinity;
          if (candidate < least || (candidate === least && !best)) {
            best = { x, y };
            least = candidate;
          }
        }
      }
    }
    return best;
  }

  #markFreeNodes() {
    const { columns, rows } = this.grid;
    // For each column, how many rows from this one down are free for the block's width.
    const freeRows = new Int32Array(columns);
    for (let y = rows - 1; y >= 0; y--) {
      let freeColumns = 0;
      for (let x = columns - 1; x >= 0; x--) {
        freeColumns = this.grid.wall(x, y) ? 0 : freeColumns + 1;
        const depth = freeColumns >= this.#blockColumns ? (freeRows[x] ?? 0) + 1 : 0;
        freeRows[x] = depth;
        if (depth >= this.#blockRows) this.#regions[y * columns + x] = UNLABELED;
      }
    }
  }

  #labelRegions() {
    const { columns } = this.grid;
    const regions = this.#regions;
    for (let first = regions.indexOf(UNLABELED); first >= 0; first = regions.indexOf(UNLABELED, first)) {
      const pending = [first];
      for (let node = pending.pop(); node !== undefined; node = pending.pop()) {
        if (regions[node] !== UNLABELED) continue;
        regions[node] = first + 1;
        if (node % columns > 0) pending.push(node - 1);
        if (node % columns < columns - 1) pending.push(node + 1);
        if (node >= columns) pending.push(node - columns);
        if (node + columns < regions.length) pending.push(node + columns);
      }
    }
  }
}
