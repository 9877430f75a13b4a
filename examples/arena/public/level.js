// The page's copy of the movement rules in level.go and movement.go. Where the two differ, the player is corrected.

/** @import { Input, Level, Point } from "./types.js" */

const CLEARANCE = 0.001;
const SIGHT_STEP = 0.05;

/** @type {(level: Level, x: number, y: number) => boolean} */
export const solid = (level, x, y) => (level.rows[Math.floor(y)]?.[Math.floor(x)] ?? "#") === "#";

/** @type {(from: Point, to: Point) => number} */
export const bearing = (from, to) => Math.atan2(to.y - from.y, to.x - from.x);

/** @type {(from: Point, angle: number, distance: number) => Point} */
export const along = (from, angle, distance) => ({
  x: from.x + Math.cos(angle) * distance,
  y: from.y + Math.sin(angle) * distance,
});

/**
 * Moves a position by one input.
 * @type {(level: Level, at: Point, input: Input, dt: number) => void}
 */
export function step(level, at, { move }, dt) {
  const { radius } = level;
  const pace = (level.speed * dt) / Math.max(1, Math.hypot(move.x, move.y));
  /** @type {(from: number, by: number, blocked: (edge: number) => boolean) => number} */
  const advance = (from, by, blocked) => {
    const edge = from + by + (by < 0 ? -radius : radius);
    if (!blocked(edge)) return from + by;
    return by > 0 ? Math.floor(edge) - radius - CLEARANCE : Math.floor(edge) + 1 + radius + CLEARANCE;
  };
  at.x = advance(at.x, move.x * pace, (x) => solid(level, x, at.y - radius) || solid(level, x, at.y + radius));
  at.y = advance(at.y, move.y * pace, (y) => solid(level, at.x - radius, y) || solid(level, at.x + radius, y));
}

/**
 * Where a shot ends: at a wall, or at the first of some bodies.
 * @type {(level: Level, from: Point, angle: number, bodies: Point[]) => Point}
 */
export function trace(level, from, angle, bodies) {
  for (let distance = 0; ; distance += SIGHT_STEP) {
    const { x, y } = along(from, angle, distance);
    if (solid(level, x, y) || bodies.some((body) => Math.hypot(body.x - x, body.y - y) < level.radius)) return { x, y };
  }
}
