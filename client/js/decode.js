// What the server sends. A message is decoded whole, so a malformed one changes nothing.

import { malformed, Reader } from "./bytes.js";
import { readMark } from "./crowd-packet.js";
import { readRecord } from "./record.js";

/** @import { Mark } from "./crowd-packet.js" */
/** @import { PoseRecord } from "./record.js" */
/** @import { Props, Vec } from "./types.js" */

/**
 * @typedef {object} SelfState
 * @property {number} input
 * @property {number} corrections
 * @property {Vec} position
 * @property {Vec & {w: number}} rotation
 * @property {Vec} velocity
 */

/**
 * An entity's pose relative to its parent. With no parent, it has no record.
 * @typedef {{entityId: number, parentId: number, record?: PoseRecord}} Offset
 * @typedef {Pick<SelfState, "position" | "rotation">} ExactPose
 * @typedef {ExactPose & {entityId: number, grant: number, number: number, reason: string}} Owned
 * @typedef {Offset & {op: "relation", owner: string, owned?: Owned}} Relation
 * @typedef {ExactPose & {op: "riding", parentId: number, walks: boolean}} Riding
 */

/**
 * @typedef {{op: "enter", slot: number, entityId: number, kind: string, playerId: string, name: string,
 *   record: PoseRecord, props: Props, mark?: Mark, relation?: Relation}} Enter
 * @typedef {{op: "self", entityId: number, kind: string, state: SelfState, props: Props, shifts: Vec[],
 *   riding?: Riding, relation?: Relation}} Self
 * @typedef {{op: "correct", reason: string, state: SelfState, shifts: Vec[], riding?: Riding}} Correct
 * @typedef {{op: "reply", number: number, code: string, message: string, data: unknown}} Reply
 * @typedef {Enter | Self | Correct | Reply | Relation | Riding
 *   | {op: "leave", slot: number, mark?: Mark}
 *   | {op: "props", slot: number, patch: Props}
 *   | {op: "selfProps", patch: Props}
 *   | {op: "roomProps", patch: Props}
 *   | {op: "viewPartial"}
 *   | {op: "viewFilled"}
 *   | {op: "walls", offset: number, total: number, piece: Uint8Array}
 *   | {op: "cells", cells: {column: number, row: number, wall: boolean}[]}
 *   | {op: "message", name: string, from: {id: string, name: string}, data: unknown}
 *   | {op: "host", id: string}
 *   | {op: "roster", present: boolean, id: string, name: string, zone: string}
 *   | {op: "zone", name: string}
 *   | {op: "zoneMember", present: boolean, id: string, name: string}} Operation
 * @typedef {{epoch: number, tick: number, operations: Operation[]}} Frame
 */

/**
 * @typedef {object} Snapshot
 * @property {number} epoch
 * @property {number} tick
 * @property {boolean} complete Whether the entities that it leaves out were at rest.
 * @property {number} input
 * @property {number} commands
 * @property {SelfState | undefined} self
 * @property {Offset[]} [offsets]
 * @property {{slot: number, record: PoseRecord}[]} records
 */

const SNAPSHOT = 1;
const FRAME = 2;

/**
 * @param {Reader} r
 * @returns {unknown}
 */
function json(r) {
  const text = r.str();
  try {
    return text ? JSON.parse(text) : undefined;
  } catch {
    throw malformed("bad JSON");
  }
}

/** @param {Reader} r */
function props(r) {
  const value = json(r) ?? {};
  if (typeof value !== "object" || Array.isArray(value)) throw malformed("props are not an object");
  return /** @type {Props} */ (value);
}

/** @param {Reader} r */
function payload(r) {
  const format = r.u8();
  if (format > 1) throw malformed(`payload format ${format}`);
  return format ? new Uint8Array(r.bytes()) : json(r);
}

/** @param {Reader} r */
const vec = (r) => ({ x: r.f64(), y: r.f64(), z: r.f64() });

/**
 * @param {Reader} r
 * @returns {ExactPose}
 */
const exactPose = (r) => ({ position: vec(r), rotation: { x: r.f32(), y: r.f32(), z: r.f32(), w: r.f32() } });

/**
 * @param {Reader} r
 * @returns {Offset}
 */
function offset(r) {
  const [entityId, parentId] = [r.uv(), r.uv()];
  return parentId ? { entityId, parentId, record: readRecord(r) } : { entityId, parentId };
}

/**
 * @param {Reader} r
 * @returns {Relation}
 */
function relation(r) {
  const stated = { op: /** @type {const} */ ("relation"), ...offset(r), owner: r.str() };
  if (r.done) return stated;
  return { ...stated, owned: { entityId: r.uv(), grant: r.uv(), number: r.uv(), ...exactPose(r), reason: r.str() } };
}

/**
 * @param {Reader} r
 * @returns {SelfState}
 */
const selfState = (r) => ({
  input: r.uv(),
  corrections: r.uv(),
  ...exactPose(r),
  velocity: vec(r),
});

/** @param {Reader} r */
const cell = (r) => ({ column: r.sv(), row: r.sv(), wall: r.u8() !== 0 });

/**
 * Reads items until the reader's end.
 * @template T
 * @param {Reader} r
 * @param {(r: Reader) => T} item
 */
function rest(r, item) {
  const items = [];
  while (!r.done) items.push(item(r));
  return items;
}

/** @type {Record<number, (r: Reader) => Operation>} */
const OPERATIONS = {
  1: (r) => ({
    op: "enter",
    slot: r.uv(),
    entityId: r.uv(),
    kind: r.str(),
    playerId: r.str(),
    name: r.str(),
    record: readRecord(r),
    props: props(r),
    ...readMark(r),
  }),
  2: (r) => ({ op: "leave", slot: r.uv(), ...readMark(r) }),
  3: (r) => ({ op: "props", slot: r.uv(), patch: props(r) }),
  4: (r) => ({
    op: "self",
    entityId: r.uv(),
    kind: r.str(),
    state: selfState(r),
    props: props(r),
    shifts: rest(r, vec),
  }),
  5: (r) => ({ op: "selfProps", patch: props(r) }),
  6: (r) => ({ op: "roomProps", patch: props(r) }),
  7: (r) => ({ op: "correct", reason: r.str(), state: selfState(r), shifts: rest(r, vec) }),
  8: (r) => ({ op: "message", name: r.str(), from: { id: r.str(), name: r.str() }, data: payload(r) }),
  9: (r) => ({ op: "reply", number: r.uv(), code: r.str(), message: r.str(), data: payload(r) }),
  10: (r) => ({ op: "host", id: r.str() }),
  11: (r) => ({ op: "roster", present: r.u8() !== 0, id: r.str(), name: r.str(), zone: r.str() }),
  12: (r) => ({ op: "zone", name: r.str() }),
  13: (r) => ({ op: "zoneMember", present: r.u8() !== 0, id: r.str(), name: r.str() }),
  14: () => ({ op: "viewPartial" }),
  15: () => ({ op: "viewFilled" }),
  16: (r) => ({ op: "walls", offset: r.uv(), total: r.uv(), piece: r.bytes() }),
  17: (r) => ({ op: "cells", cells: rest(r, cell) }),
  18: relation,
  19: (r) => ({ op: "riding", parentId: r.uv(), walks: r.u8() !== 0, ...exactPose(r) }),
};

/**
 * @param {Uint8Array} bytes
 * @param {number} type
 */
function open(bytes, type) {
  const r = new Reader(bytes);
  if (r.u8() !== type) throw malformed(`type ${bytes[0]}`);
  return r;
}

/**
 * @param {Uint8Array} bytes
 * @returns {Frame}
 */
export function decodeFrame(bytes) {
  const r = open(bytes, FRAME);
  /** @type {Frame} */
  const frame = { epoch: r.uv(), tick: r.uv(), operations: [] };
  while (!r.done) {
    const decode = OPERATIONS[r.u8()];
    const body = new Reader(r.bytes());
    if (decode) addOperation(frame.operations, decode(body));
  }
  return frame;
}

/**
 * An operation that completes the one before it becomes part of that, so that no handler sees the one without the other.
 * @param {Operation[]} operations
 * @param {Operation} next
 */
function addOperation(operations, next) {
  const last = operations.at(-1);
  const introduced = last?.op === "enter" || last?.op === "self" ? last : undefined;
  if (next.op === "riding" && (last?.op === "self" || last?.op === "correct")) last.riding = next;
  else if (next.op === "relation" && introduced?.entityId === next.entityId) introduced.relation = next;
  else operations.push(next);
}

/**
 * @param {Uint8Array} bytes
 * @returns {Snapshot}
 */
export function decodeSnapshot(bytes) {
  const r = open(bytes, SNAPSHOT);
  const [epoch, tick, flags, input, commands] = [r.uv(), r.uv(), r.u8(), r.uv(), r.uv()];
  const self = flags & 2 ? selfState(r) : undefined;
  const riders = flags & 4 ? { offsets: rest(new Reader(r.bytes()), offset) } : undefined;
  const records = [];
  for (let group = 0; !r.done; group++) {
    group += r.uv();
    const mask = r.u8();
    for (let bit = 0; bit < 8; bit++) {
      if (mask & (1 << bit)) records.push({ slot: 8 * group + bit, record: readRecord(r) });
    }
  }
  return { epoch, tick, complete: (flags & 1) !== 0, input, commands, self, ...riders, records };
}
