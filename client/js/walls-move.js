/** @import { Vec } from "./types.js" */
/** @import { Walls } from "./walls.js" */

/**
 * Returns where a move ends. If no wall is in the way, that is the `wanted` object itself, which callers test for.
 * @param {Walls} walls
 * @param {Vec} from
 * @param {Vec} wanted
 */
export function stopAtWalls(walls, from, wanted) {
  const by = { x: wanted.x - from.x, y: wanted.y - from.y, z: wanted.z - from.z };
  // The server refuses a position that is not finite, and frees a player who is stuck in a wall.
  if (!Number.isFinite(by.x + by.y + by.z) || walls.wall(walls.cellAt(from))) return wanted;
  // If the page has done its own sliding, the straight line may clip a corner. So it is tested with a thinner body.
  if (walls.fits(wanted) && walls.clear(from, wanted, walls.body / 2)) return wanted;
  const end = walls.slide(from, by);
  const unhindered = end.x === from.x + by.x && end.y === from.y + by.y && end.z === from.z + by.z;
  return unhindered ? wanted : end;
}
