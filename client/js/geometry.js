// A rotation with a `w` is a quaternion; one without is angles in the intrinsic order Y, X, Z.

import { expectOneOf } from "./emitter.js";

/** @import { Pose, RoomConfig, Rotation, RotationInput, Vec } from "./types.js" */
/** @typedef {Vec & {w: number}} Quaternion */
/**
 * A share of the way, from 0 to 1. It is wrapped in an object that can be reused, because V8 allocates a bare
 * fraction each time it is passed to a function that is not inlined.
 * @typedef {{t: number}} Progress
 */

const OWN_ORDER = "YXZ";
const ORDERS = ["XYZ", "XZY", "YXZ", "YZX", "ZXY", "ZYX"];
/** How far, in radians, angles that turn one by one may stray from the shortest way: half a degree. */
const MAX_DETOUR = Math.PI / 360;

/** @type {Vec} */
export const ZERO = { x: 0, y: 0, z: 0 };

/** @type {(value: number, low: number, high: number) => number} */
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** @type {(a: Vec, b: Vec) => number} */
export const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y, a.z - b.z);

/**
 * @param {Vec} v
 * @param {Vec} w
 * @param {number} k
 * @returns {Vec} v + k w
 */
export const addScaled = (v, w, k) => ({ x: v.x + w.x * k, y: v.y + w.y * k, z: v.z + w.z * k });

/**
 * @param {Partial<Vec>} position
 * @param {Vec} present
 * @returns {Vec} With the present value of each coordinate that the position leaves out.
 */
export function completed(position, present) {
  if (typeof position !== "object" || !position) throw new TypeError("a position must be an object like {x, y, z}");
  return { x: position.x ?? present.x, y: position.y ?? present.y, z: position.z ?? present.z };
}

/**
 * @param {Vec} position
 * @param {Pick<RoomConfig, "bounds" | "plane">} config
 * @returns {Vec} The nearest position within the bounds, as the server finds it: the same object, if it is inside.
 */
export function withinBounds(position, { bounds, plane }) {
  if (!bounds) return position;
  const up = plane === "xy" ? "z" : "y";
  let inside = position;
  for (const axis of /** @type {const} */ (["x", "y", "z"])) {
    const [min, max, value] = [bounds.min[axis], bounds.max[axis], position[axis]];
    // Bounds with no height have no floor or ceiling. What is not finite is left for the server to refuse.
    if ((axis === up && min === max) || !Number.isFinite(value)) continue;
    if (value < min || value > max) inside = { ...inside, [axis]: clamp(value, min, max) };
  }
  return inside;
}

/**
 * @param {Pose} pose
 * @returns {Pose}
 */
export const copyPose = ({ position, rotation }) => ({ position: { ...position }, rotation: { ...rotation } });

/**
 * @param {Pose} a
 * @param {Pose} b
 */
export const samePose = (a, b) => same(a.position, b.position) && same(a.rotation, b.rotation);

/**
 * @param {Rotation} a
 * @param {Rotation} b
 */
const same = (a, b) => Object.is(a.x, b.x) && Object.is(a.y, b.y) && Object.is(a.z, b.z) && Object.is(a.w, b.w);

/**
 * @param {Pose} from
 * @param {Pose} to
 * @param {number} t From 0 to 1.
 * @returns {Pose}
 */
export function blend(from, to, t) {
  return {
    position: addScaled(from.position, addScaled(to.position, from.position, -1), t),
    rotation: turn(from.rotation, to.rotation, t),
  };
}

/**
 * Goes part of the shortest way from one rotation to another of its kind.
 * @param {Rotation} a
 * @param {Rotation} b
 * @param {number} t
 * @returns {Rotation}
 */
export function turn(a, b, t) {
  const result = { ...a };
  turnInto(result, a, b, { t });
  return result;
}

/**
 * Like `turn`, but writes into `result`. It allocates nothing, unless both yaw and roll change.
 * @param {Rotation} result
 * @param {Rotation} a
 * @param {Rotation} b
 * @param {Progress} progress
 */
export function turnInto(result, a, b, progress) {
  if (a === b) {
    result.x = a.x;
    result.y = a.y;
    result.z = a.z;
    if (a.w !== undefined) result.w = a.w;
  } else if (a.w === undefined || b.w === undefined) {
    turnAngles(result, a, b, progress);
  } else {
    slerp(result, /** @type {Quaternion} */ (a), /** @type {Quaternion} */ (b), progress);
  }
}

/**
 * Turns each angle by itself where that will do, so that a page gets back angles like those that were sent.
 * @param {Vec} result
 * @param {Vec} a
 * @param {Vec} b
 * @param {Progress} progress
 */
function turnAngles(result, a, b, progress) {
  const { t } = progress;
  result.x = arc(a.x, b.x, t);
  result.y = arc(a.y, b.y, t);
  result.z = arc(a.z, b.z, t);
  if (a.y === b.y || a.z === b.z) return;
  // Near the vertical, yaw and roll share an axis, and both can swing by half a circle in a slight turn.
  const shortest = { x: 0, y: 0, z: 0, w: 1 };
  slerp(shortest, toQuaternion(a), toQuaternion(b), progress);
  const closeEnough = Math.abs(dotProduct(shortest, toQuaternion(result))) >= Math.cos(MAX_DETOUR / 2);
  if (!closeEnough) Object.assign(result, toEuler(shortest));
}

/** @type {(a: Quaternion, b: Quaternion) => number} */
const dotProduct = (a, b) => a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w;

/**
 * @param {Rotation} result
 * @param {Quaternion} a
 * @param {Quaternion} b
 * @param {Progress} progress
 */
function slerp(result, a, b, { t }) {
  const dot = dotProduct(a, b);
  const angle = Math.acos(Math.min(1, Math.abs(dot)));
  const p = angle < 1e-4 ? 1 - t : Math.sin((1 - t) * angle) / Math.sin(angle);
  const q = (angle < 1e-4 ? t : Math.sin(t * angle) / Math.sin(angle)) * (dot < 0 ? -1 : 1);
  result.x = a.x * p + b.x * q;
  result.y = a.y * p + b.y * q;
  result.z = a.z * p + b.z * q;
  result.w = a.w * p + b.w * q;
}

/** @param {number} angle */
const wrap = (angle) => angle - 2 * Math.PI * Math.round(angle / (2 * Math.PI));

/**
 * @param {number} from
 * @param {number} to
 * @param {number} t
 */
const arc = (from, to, t) => wrap(from + wrap(to - from) * t);

/**
 * Converts any rotation that the application may give to the room's kind.
 * @param {RotationInput} input
 * @param {Pick<RoomConfig, "plane" | "rotation">} config
 * @returns {Rotation}
 */
export function toRotation(input, config) {
  if (typeof input === "number") return toRotation(config.plane === "xy" ? { z: input } : { y: input }, config);
  const { x = 0, y = 0, z = 0, w, order = OWN_ORDER } = input;
  if (w !== undefined) return config.rotation === "euler" ? toEuler(unit(x, y, z, w)) : unit(x, y, z, w);
  expectOneOf("the rotation's order", order, ORDERS);
  const angles = { x, y, z };
  if (config.rotation !== "euler") return toQuaternion(angles, order);
  // Converting would change an angle that is past the vertical, so it is done only where the order matters.
  const sameTurns = axesThatTurn(angles, order).join() === axesThatTurn(angles, OWN_ORDER).join();
  return sameTurns ? angles : toEuler(toQuaternion(angles, order));
}

/**
 * @param {Vec} angles
 * @param {string} order
 * @returns {(keyof Vec)[]} The axes whose angles are not zero, in that order.
 */
function axesThatTurn(angles, order) {
  const axes = /** @type {(keyof Vec)[]} */ ([...order.toLowerCase()]);
  return axes.filter((axis) => angles[axis] !== 0);
}

/**
 * Reads the rotation of an exact pose, which has a `w` in either kind of room.
 * @param {Quaternion} exact
 * @param {Pick<RoomConfig, "rotation">} config
 * @returns {Rotation}
 */
export const fromExact = ({ x, y, z, w }, config) => (config.rotation === "euler" ? { x, y, z } : unit(x, y, z, w));

/**
 * @param {Rotation} rotation
 * @param {RoomConfig["plane"]} plane
 * @returns {number} The angle about the up axis.
 */
export function headingOf({ x, y, z, w }, plane) {
  const angles = w === undefined ? { y, z } : toEuler({ x, y, z, w });
  return plane === "xy" ? angles.z : angles.y;
}

/** @type {(x: number, y: number, z: number, w: number) => Quaternion} */
const unit = (x, y, z, w) => {
  const length = Math.hypot(x, y, z, w);
  return length === 0 ? { x: 0, y: 0, z: 0, w: 1 } : { x: x / length, y: y / length, z: z / length, w: w / length };
};

/**
 * @param {Vec} angles
 * @param {string} order Each turn is about an axis that the turns before it have moved.
 * @returns {Quaternion}
 */
export function toQuaternion(angles, order = OWN_ORDER) {
  let whole = { x: 0, y: 0, z: 0, w: 1 };
  for (const axis of axesThatTurn(angles, order)) {
    const part = { x: 0, y: 0, z: 0, w: Math.cos(angles[axis] / 2) };
    part[axis] = Math.sin(angles[axis] / 2);
    whole = multiply(whole, part);
  }
  return whole;
}

/** @type {(a: Quaternion, b: Quaternion) => Quaternion} */
export const multiply = (a, b) => ({
  x: a.w * b.x + a.x * b.w + a.y * b.z - a.z * b.y,
  y: a.w * b.y + a.y * b.w + a.z * b.x - a.x * b.z,
  z: a.w * b.z + a.z * b.w + a.x * b.y - a.y * b.x,
  w: a.w * b.w - a.x * b.x - a.y * b.y - a.z * b.z,
});

/**
 * @param {Quaternion} quaternion
 * @returns {Rotation}
 */
export function toEuler({ x, y, z, w }) {
  const sinPitch = 2 * (w * x - y * z);
  // Looking straight up or down, yaw and roll are one turn; call it yaw.
  if (Math.abs(sinPitch) > 0.999999) {
    return { x: (Math.sign(sinPitch) * Math.PI) / 2, y: wrap(2 * Math.atan2(y, w)), z: 0 };
  }
  return {
    x: Math.asin(sinPitch),
    y: Math.atan2(2 * (x * z + w * y), 1 - 2 * (x * x + y * y)),
    z: Math.atan2(2 * (x * y + w * z), 1 - 2 * (x * x + z * z)),
  };
}
