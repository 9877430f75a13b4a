// Quantised poses, and the records that carry them.

/** @import { Reader } from "./bytes.js" */
/** @import { Pose, RoomConfig, Rotation } from "./types.js" */

/**
 * @typedef {object} Quantised
 * @property {number[]} fields x, y, z, a, b, c.
 * @property {number} teleports
 */

/**
 * @typedef {object} PoseRecord
 * @property {number} bits The width of its position fields; 0 in a full record.
 * @property {(number | undefined)[]} fields
 * @property {number} teleports
 */

const POSITION_BITS = [10, 14, 18];
const ROTATION_BITS = 12;

/** @type {Quantised} */
export const ORIGIN = { fields: [0, 0, 0, 0, 0, 0], teleports: 0 };

/**
 * @param {number} value
 * @param {number} bits
 */
const signed = (value, bits) => (value << (32 - bits)) >> (32 - bits);

/**
 * @param {Reader} reader
 * @returns {PoseRecord}
 */
export function readRecord(reader) {
  const head = reader.u8();
  const bits = POSITION_BITS[head >> 6] ?? 0;
  const teleports = bits ? 0 : reader.u8();
  let pool = 0;
  let pooled = 0;
  const fields = ORIGIN.fields.map((_, i) => {
    if (!(head & (1 << i))) return undefined;
    const width = i < 3 ? bits : ROTATION_BITS;
    if (!width) return reader.sv() | 0;
    for (; pooled < width; pooled += 8) pool |= reader.u8() << pooled;
    const value = pool & ((1 << width) - 1);
    pool >>>= width;
    pooled -= width;
    return value;
  });
  return { bits, fields, teleports };
}

/**
 * @param {Quantised} held
 * @param {PoseRecord} record
 * @returns {Quantised}
 */
export function applyRecord(held, { bits, fields, teleports }) {
  if (!bits) return { fields: fields.map((value) => value ?? 0), teleports };
  return {
    fields: held.fields.map((old, i) => {
      const value = fields[i];
      if (value === undefined) return old;
      return i < 3 ? (old + signed(value - old, bits)) | 0 : value;
    }),
    teleports: held.teleports,
  };
}

/**
 * @param {Quantised} pose
 * @param {Pick<RoomConfig, "precision" | "rotation">} config
 * @returns {Pose}
 */
export function dequantise({ fields: [x = 0, y = 0, z = 0, a = 0, b = 0, c = 0] }, { precision, rotation }) {
  return {
    position: { x: x * precision, y: y * precision, z: z * precision },
    rotation: rotation === "quaternion" ? quaternion(a, b, c) : { x: angle(a), y: angle(b), z: angle(c) },
  };
}

/** @param {number} field */
const angle = (field) => (signed(field, ROTATION_BITS) * Math.PI) / 2048;

/**
 * @param {number} a
 * @param {number} b
 * @param {number} c
 * @returns {Rotation}
 */
function quaternion(a, b, c) {
  const parts = [a, b, c].map((field) => (signed(field, 11) * Math.SQRT1_2) / 1023);
  const largest = Math.sqrt(Math.max(0, 1 - Math.hypot(...parts) ** 2));
  parts.splice(((a >> 11) | ((b >> 11) << 1)) ^ 3, 0, largest);
  const [x = 0, y = 0, z = 0, w = 0] = parts;
  return { x, y, z, w };
}
