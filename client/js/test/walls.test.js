import assert from "node:assert/strict";
import { test } from "node:test";
import { ref } from "@vue/reactivity";
import { Walls } from "../walls.js";
import { Grid } from "../walls-grid.js";
import { stopAtWalls } from "../walls-move.js";
import { WallReceiver } from "../walls-receiver.js";
import { seeded } from "./rig.js";
import { bytesOf, readVectors } from "./vectors.js";

const vectors = readVectors("tilemap/testdata/vectors.json");
const grids = vectors.filter((vector) => vector.grid);

const wallsOf = (bytes) => new Walls(new Grid(bytes));
const ZERO = { x: 0, y: 0, z: 0 };
const at = (x, y) => ({ x, y, z: 0 });

/** Each question, with its walls, and with the zeros that the file leaves out. */
function* questions() {
  let walls;
  for (const vector of vectors) {
    if (vector.grid) {
      walls = wallsOf(bytesOf(vector.grid));
      continue;
    }
    const full = { from: ZERO, by: ZERO, end: ZERO, radius: 0, clear: false, fits: false, ...vector };
    for (const key of ["from", "end", "nearest"]) full[key] &&= at(full[key].x, full[key].y);
    yield {
      ...full,
      walls,
      to: { x: full.from.x + full.by.x, y: full.from.y + full.by.y },
      label: JSON.stringify(vector),
    };
  }
}

/** A grid from rows of text, in cells of 10 x 10. */
function drawn(...rows) {
  const head = Buffer.alloc(21);
  head[0] = 1;
  head.writeDoubleLE(10, 1);
  head.writeDoubleLE(10, 9);
  head.set([rows[0].length, rows.length], 19);
  const grid = new Grid(Buffer.concat([head, Buffer.alloc(Math.ceil(rows.join("").length / 8))]));
  for (const [row, line] of rows.entries()) {
    for (const [column, symbol] of [...line].entries()) grid.setWall(column, row, symbol === "#");
  }
  return grid;
}

test("grids decode as the vectors say, in both forms", () => {
  assert.deepEqual(new Set(grids.map(({ grid }) => grid.slice(0, 2))), new Set(["01", "02"]));
  for (const { grid, walls: want } of grids) {
    const walls = wallsOf(bytesOf(grid));
    const { origin, columns, rows } = walls.layout;
    const symbol = (x, y) => (walls.wall({ column: origin.column + x, row: origin.row + y }) ? "#" : ".");
    const line = (y) => Array.from({ length: columns }, (_, x) => symbol(x, y)).join("");
    assert.equal(Array.from({ length: rows }, (_, y) => line(y)).join(" "), want);
  }
});

test("bodies slide to the very bits that Go computes", () => {
  for (const { walls, from, by, to, radius, end, clear, fits, nearest, label } of questions()) {
    assert.deepEqual(walls.slide(from, by, radius), end, label);
    assert.equal(walls.clear(from, to, radius), clear, label);
    assert.equal(walls.fits(to, radius), fits, label);
    assert.deepEqual(walls.nearest(to, radius), nearest, label);
  }
});

test("paths are found where Go finds them, are no longer than Dijkstra's, and can be walked", () => {
  let bent = 0;
  for (const { walls, from, nearest, radius, shortest, label } of questions()) {
    if (!nearest) continue;
    const path = walls.path(from, nearest, radius);
    if (!shortest) {
      assert.equal(path?.length, walls.clear(from, nearest, radius) ? 2 : undefined, label);
      continue;
    }
    assert.deepEqual([path[0], path.at(-1)], [from, nearest], label);
    let length = 0;
    for (let i = 1; i < path.length; i++) {
      assert.ok(walls.clear(path[i - 1], path[i], radius), label);
      length += Math.hypot(path[i].x - path[i - 1].x, path[i].y - path[i - 1].y);
    }
    assert.ok(length <= shortest, `${length} for ${label}`);
    if (path.length > 2) bent++;
  }
  assert.ok(bent > 50, `only ${bent} paths went around anything`);
});

test("a click on a wall leads beside it, through the door that is open", () => {
  const grid = drawn("........", "........", "#..##..#", "........", "........", "########");
  const walls = new Walls(grid);
  const from = at(20, 10);
  const to = walls.nearest({ x: 20, y: 55 }, 6);
  assert.deepEqual(walls.path(from, to, 6), [from, at(20, 44)]);

  const { column, row } = walls.cellAt({ x: 15, y: 25 });
  grid.setWall(column, row, true);
  assert.deepEqual(walls.path(from, to, 6), [from, at(60, 10), at(60, 40), to]);

  grid.setWall(5, 2, true);
  assert.equal(walls.path(from, to, 6), undefined);
  assert.ok(walls.path(from, to, 5));
});

test("a damaged grid is refused as a bad message, or is a grid that can be used", () => {
  const random = seeded(1);
  for (const { grid } of grids) {
    const whole = bytesOf(grid);
    for (const bytes of [whole.subarray(0, -1), Uint8Array.of(...whole, 0), whole.with(0, 9)]) {
      assert.throws(() => wallsOf(bytes), { code: "bad_message" });
    }
    for (let i = 0; i < 100; i++) {
      const bytes = whole.with(Math.floor(random() * 30) % whole.length, Math.floor(random() * 256));
      let walls;
      try {
        walls = wallsOf(bytes);
      } catch (error) {
        assert.equal(error.code, "bad_message");
        continue;
      }
      const spot = walls.nearest(ZERO, 0);
      assert.ok(!spot || walls.fits(walls.slide(spot, { x: 99, y: 77 }, 0), 0));
    }
  }
});

test("walls come in pieces, and the old ones stay until the new are whole", () => {
  const receiver = new WallReceiver();
  const config = { plane: "xz", map: { body: 2 } };
  const piece = (bytes, offset, end) => ({
    op: "walls",
    offset,
    total: bytes.length,
    piece: bytes.subarray(offset, end),
  });
  const [first, second] = grids.map(({ grid }) => bytesOf(grid));
  assert.throws(() => receiver.apply({ op: "cells", cells: [] }, config), { code: "bad_message" });
  assert.equal(receiver.apply(piece(first, 0, 9), config), false);
  assert.equal(receiver.apply(piece(first, 9), config), true);
  const { walls } = receiver;
  assert.deepEqual([walls.layout, walls.body], [wallsOf(first).layout, 2]);

  receiver.apply(piece(second, 0, 9), config);
  assert.equal(receiver.walls, walls);
  assert.throws(() => receiver.apply(piece(second, 10), config), { code: "bad_message" });
  receiver.apply(piece(second, 9), config);
  assert.deepEqual(receiver.walls.layout, wallsOf(second).layout);
});

test("a change of cells reaches the walls that the page holds, wherever the map's origin is", () => {
  for (const { grid } of grids) {
    const receiver = new WallReceiver();
    const piece = bytesOf(grid);
    receiver.apply({ op: "walls", offset: 0, total: piece.length, piece }, {});
    const { walls } = receiver;
    const { origin } = walls.layout;
    const wall = !walls.wall(origin);
    receiver.apply({ op: "cells", cells: [{ ...origin, wall }] }, {});
    assert.equal(walls.wall(origin), wall);
  }
});

test("walls work inside a Vue ref", () => {
  const walls = ref(new Walls(drawn(".#"))).value;
  assert.deepEqual([walls.fits(at(5, 5)), walls.fits(at(15, 5))], [true, false]);
});

test("a move slides along a wall, keeps its height, and is left alone where the server must decide", () => {
  const walls = new Walls(drawn("..#..", "..#.."));
  const free = at(15, 15);
  assert.equal(stopAtWalls(walls, at(5, 5), free), free);
  const slid = stopAtWalls(walls, at(5, 5), { x: 45, y: 15, z: 7 });
  assert.deepEqual([Math.round(slid.x), Math.round(slid.y), slid.z], [20, 15, 7]);
  assert.equal(stopAtWalls(walls, at(25, 5), free), free);
  assert.ok(Number.isNaN(stopAtWalls(walls, free, at(Number.NaN, 0)).x));
});
