import { clamp } from "./geometry.js";

/** @import { RoomConfig, Vec } from "./types.js" */

/**
 * How a voice is played. `direction` is in Web Audio's frame: x is to the right, y is up, and -z is ahead.
 * @typedef {{gain: number, direction: Vec}} Placement
 */

// Distances are shares of the voice radius.
const FULL_VOLUME_WITHIN = 0.25;
/** Where the server stops sending a voice that has been heard. */
const SILENT_AT = 1.1;
/** Every voice is put this much ahead, so that one which passes close by does not jump from ear to ear. */
const AHEAD = 0.2;

/** @type {Placement} */
export const CENTRED = { gain: 1, direction: { x: 0, y: 0, z: -1 } };
/**
 * For a speaker who is in earshot but not in view, and so is farther than all who are.
 * @type {Placement}
 */
export const UNSEEN = { ...CENTRED, gain: 0.3 };

/**
 * @param {Vec} offset From the listener to the speaker.
 * @param {number} heading The listener's. At 0 it faces -z on the plane xz, as a three.js camera does, and up the screen on xy.
 * @param {RoomConfig["plane"]} plane
 * @param {{radius: number, flat?: boolean}} earshot With `flat`, height is no part of a distance.
 * @returns {Placement}
 */
export function place(offset, heading, plane, { radius, flat }) {
  // On xy, y points down the screen and angles turn clockwise.
  const [right, behind, up, turn] =
    plane === "xy" ? [offset.x, offset.y, offset.z, -heading] : [offset.x, offset.z, offset.y, heading];
  const [sin, cos] = [Math.sin(turn), Math.cos(turn)];
  const distance = Math.hypot(right, behind, flat ? 0 : up) / radius;
  return {
    gain: clamp((SILENT_AT - distance) / (SILENT_AT - FULL_VOLUME_WITHIN), 0, 1),
    direction: {
      x: (right * cos - behind * sin) / radius,
      y: up / radius,
      z: (right * sin + behind * cos) / radius - AHEAD,
    },
  };
}
