import { malformed } from "./bytes.js";
import { Walls } from "./walls.js";
import { Grid, MAX_CELLS } from "./walls-grid.js";

/** @import { Operation } from "./decode.js" */
/** @import { RoomConfig } from "./types.js" */

/** The size of the largest encoded grid: a bit for each cell, and its head. */
const MAX_GRID = MAX_CELLS / 8 + 64;

/** Builds a room's walls from the pieces that the server sends, and applies the later changes of cells. */
export class WallReceiver {
  /**
   * The old walls stay until all of the new ones are there.
   * @type {Walls | undefined}
   */
  walls;
  /**
   * The cells behind `walls`.
   * @type {Grid | undefined}
   */
  #grid;
  /** An encoded grid, of which the first `#received` bytes have arrived. */
  #encoded = new Uint8Array();
  #received = 0;

  /**
   * @param {Extract<Operation, {op: "walls" | "cells"}>} operation
   * @param {RoomConfig} config
   * @returns {boolean} Whether the walls have changed.
   */
  apply(operation, config) {
    if (operation.op === "cells") {
      const grid = this.#grid;
      if (!grid) throw malformed("cells have changed before there are walls");
      for (const { column, row, wall } of operation.cells) {
        grid.setWall(column - grid.originColumn, row - grid.originRow, wall);
      }
      return true;
    }
    const { offset, total, piece } = operation;
    if (offset === 0 && total <= MAX_GRID) {
      this.#encoded = new Uint8Array(total);
      this.#received = 0;
    }
    if (offset !== this.#received || total !== this.#encoded.length || offset + piece.length > total) {
      throw malformed("a piece of the walls does not fit");
    }
    this.#encoded.set(piece, offset);
    this.#received += piece.length;
    if (this.#received < total) return false;
    this.#grid = new Grid(this.#encoded);
    this.walls = new Walls(this.#grid, { plane: config.plane, body: config.map?.body });
    return true;
  }
}
