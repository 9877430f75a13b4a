// Crowd packets and marks, as docs/protocol.md has them.

import { malformed, Reader } from "./bytes.js";

/** How many slots one section of a packet covers. */
export const BLOCK = 64;
/** A member's look is its appearance byte, and above that this bit, which flips each time the member teleports. */
export const JUMP = 256;
const MAX_SLOT = 2 ** 22;
const CROWD_PACKET = 5;
/** How many values a member has: x, y, z and its look. */
export const FIELDS = 4;

/**
 * @typedef {object} Section
 * @property {number} block
 * @property {number[]} places Those of the block that have a member, in order.
 * @property {number[]} values The x, y, z and look of each member.
 */

/** @typedef {{epoch: number, tick: number, own: number, sections: Section[]}} CrowdPacket */

/**
 * What an enter or a leave says of the entity's place in the crowd.
 * @typedef {{slot: number, look: number}} Mark
 */

/** @param {Uint8Array} datagram */
export const isCrowdPacket = (datagram) => datagram[0] === CROWD_PACKET;

/**
 * @param {Uint8Array} bytes
 * @returns {CrowdPacket}
 */
export function decodeCrowd(bytes) {
  const r = new Reader(bytes.subarray(1));
  /** @type {CrowdPacket} */
  const packet = { epoch: r.uv(), tick: r.uv(), own: r.uv(), sections: [] };
  while (!r.done) packet.sections.push(readSection(r));
  return packet;
}

/**
 * @param {Reader} r
 * @returns {Section}
 */
function readSection(r) {
  const block = r.uv();
  if (block >= MAX_SLOT / BLOCK) throw malformed(`crowd block ${block}`);
  const places = readPlaces(r);
  return { block, places, values: places.length ? readValues(r, places.length) : [] };
}

/** @param {Reader} r */
function readPlaces(r) {
  const places = [];
  const usedBytes = r.u8();
  for (let byte = 0; byte < 8; byte++) {
    const mask = usedBytes & (1 << byte) ? r.u8() : 0;
    for (let bit = 0; mask >> bit; bit++) {
      if (mask & (1 << bit)) places.push(8 * byte + bit);
    }
  }
  return places;
}

/**
 * @param {Reader} r
 * @param {number} members
 */
function readValues(r, members) {
  const fields = Array.from({ length: FIELDS }, () => ({ base: r.sv(), width: r.u8() }));
  if (fields.some(({ width }) => width > 32)) throw malformed("a crowd field is over 32 bits wide");
  const values = [];
  // The bits of the last byte that have yet to be used.
  let pool = 0;
  let pooled = 0;
  for (let member = 0; member < members; member++) {
    for (const { base, width } of fields) {
      let value = 0;
      for (let have = 0; have < width; ) {
        if (pooled === 0) {
          pool = r.u8();
          pooled = 8;
        }
        const taken = Math.min(pooled, width - have);
        value |= (pool & ((1 << taken) - 1)) << have;
        pool >>= taken;
        pooled -= taken;
        have += taken;
      }
      values.push((base + value) | 0);
    }
  }
  return values;
}

/**
 * @param {Reader} r At the end of an enter's or a leave's other fields.
 * @returns {{mark?: Mark}}
 */
export function readMark(r) {
  const slot = r.done ? -1 : r.uv() - 1;
  if (slot >= MAX_SLOT) throw malformed(`crowd slot ${slot}`);
  return slot < 0 ? {} : { mark: { slot, look: r.uv() } };
}
