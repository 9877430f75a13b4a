// A rotation with a `w` is a quaternion; one without is angles in the intrinsic order Y, X, Z.

/** @import { Pose, RoomConfig, Rotation, RotationInput, Vec } from "./types.js" */

/**
 * @param {Vec} v
 * @param {Vec} w
 * @param {number} k
 * @returns {Vec} v + k w
 */
export const addScaled = (v, w, k) => ({ x: v.x + w.x * k, y: v.y + w.y * k, z: v.z + w.z * k });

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
  if (a.w === undefined || b.w === undefined) {
    return { x: arc(a.x, b.x, t), y: arc(a.y, b.y, t), z: arc(a.z, b.z, t) };
  }
  const dot = a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w;
  const angle = Math.acos(Math.min(1, Math.abs(dot)));
  const share = (/** @type {number} */ k) => (angle < 1e-4 ? k : Math.sin(k * angle) / Math.sin(angle));
  const p = share(1 - t);
  const q = dot < 0 ? -share(t) : share(t);
  return { x: a.x * p + b.x * q, y: a.y * p + b.y * q, z: a.z * p + b.z * q, w: a.w * p + b.w * q };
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
  const { x = 0, y = 0, z = 0, w } = input;
  if (config.rotation === "euler") return w === undefined ? { x, y, z } : toEuler(unit(x, y, z, w));
  return w === undefined ? toQuaternion(x, y, z) : unit(x, y, z, w);
}

/**
 * Reads the rotation of an exact pose, which has a `w` in either kind of room.
 * @param {Required<Rotation>} exact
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

/** @type {(x: number, y: number, z: number, w: number) => Required<Rotation>} */
const unit = (x, y, z, w) => {
  const length = Math.hypot(x, y, z, w);
  return length === 0 ? { x: 0, y: 0, z: 0, w: 1 } : { x: x / length, y: y / length, z: z / length, w: w / length };
};

/** @type {(pitch: number, yaw: number, roll: number) => Rotation} */
const toQuaternion = (pitch, yaw, roll) => {
  const [sx, sy, sz] = [Math.sin(pitch / 2), Math.sin(yaw / 2), Math.sin(roll / 2)];
  const [cx, cy, cz] = [Math.cos(pitch / 2), Math.cos(yaw / 2), Math.cos(roll / 2)];
  return {
    x: sx * cy * cz + cx * sy * sz,
    y: cx * sy * cz - sx * cy * sz,
    z: cx * cy * sz - sx * sy * cz,
    w: cx * cy * cz + sx * sy * sz,
  };
};

/**
 * @param {Required<Rotation>} quaternion
 * @returns {Rotation}
 */
function toEuler({ x, y, z, w }) {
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
