// Poses relative to a parent. internal/wire/placement.go has the same arithmetic.

import { addScaled, multiply, toEuler, toQuaternion } from "./geometry.js";

/** @import { Quaternion } from "./geometry.js" */
/** @import { Pose, Rotation, Vec } from "./types.js" */

/**
 * @param {Pose} parent
 * @param {Pose} offset
 * @returns {Pose} Where something is in the world, given its pose relative to a parent.
 */
export function compose(parent, offset) {
  const turn = quaternionOf(parent.rotation);
  return {
    position: addScaled(parent.position, rotate(offset.position, turn), 1),
    rotation: turned(offset.rotation, turn),
  };
}

/**
 * @param {Pose} parent
 * @param {Pose} world
 * @returns {Pose} The inverse of compose: the offset that puts something at a pose.
 */
export function relative(parent, world) {
  const back = inverse(quaternionOf(parent.rotation));
  return {
    position: rotate(addScaled(world.position, parent.position, -1), back),
    rotation: turned(world.rotation, back),
  };
}

/** @type {(rotation: Rotation) => Quaternion} */
const quaternionOf = ({ x, y, z, w }) => (w === undefined ? toQuaternion({ x, y, z }) : { x, y, z, w });

/** @type {(turn: Quaternion) => Quaternion} */
const inverse = ({ x, y, z, w }) => ({ x: -x, y: -y, z: -z, w });

/**
 * @param {Vec} vector
 * @param {Quaternion} turn
 * @returns {Vec}
 */
function rotate(vector, turn) {
  const { x, y, z } = multiply(multiply(turn, { x: vector.x, y: vector.y, z: vector.z, w: 0 }), inverse(turn));
  return { x, y, z };
}

/**
 * @param {Rotation} rotation
 * @param {Quaternion} frame
 * @returns {Rotation} The rotation within a frame that is itself turned.
 */
function turned(rotation, frame) {
  // Converting would change an angle that is past the vertical.
  if (frame.w === 1) return { ...rotation };
  const whole = multiply(frame, quaternionOf(rotation));
  return rotation.w === undefined ? toEuler(whole) : whole;
}
