// What the client sends.

import { utf8, Writer } from "./bytes.js";

/** @import { Pose, Vec } from "./types.js" */

/** @typedef {{raw: boolean, bytes: Uint8Array}} Payload */
/** @typedef {{kind: number, seen: number, name: string, target: number, playerId: string, payload: Payload}} Command */
/** @typedef {{epoch: number, snapshot: number, history: number, frame: number}} Acks */
/** @typedef {{number: number, seen: number, payload: Payload}} Input */
/** @typedef {{number: number, corrections: number, pose: Pose, parentId?: number}} PoseBody */
/** @typedef {{entityId: number, grant: number, number: number, pose: Pose}} OwnedPose */
/** @typedef {PoseBody | {inputs: Input[]}} ReportBody */
/** @typedef {PoseBody | {first: number, inputs: Input[], position: Vec}} Move */

export const Kind = { send: 1, request: 2, props: 3, teleport: 4, action: 5, confirmedSend: 6 };
/** In the order of their numbers; a player is the one after them. */
export const TARGETS = ["nearby", "room", "zone"];
/** The most that the type, epoch and number add to the body of a command. */
export const COMMAND_HEAD = 17;
export const MAX_INPUT = 256;

const REPORT = 1;
const COMMAND = 3;
const MOVE = 4;
const SHORT_REPORT = 6;
/** The history of a client that has applied every snapshot. */
const NO_LOSS = 0xffff_ffff;
const Body = { none: 0, pose: 1, inputs: 2 };
const MAX_DATAGRAM = 1100;
/** The most bytes of a report beside its inputs, and of an input beside its payload. */
const INPUTS_HEAD = 39;
const INPUT_HEAD = 11;
/** The most bytes of a parent's id, and of the pose of an owned entity. */
const PARENT_SIZE = 8;
const OWNED_POSE_SIZE = 64;

/**
 * @param {unknown} value Bytes go as they are, and anything else as JSON.
 * @returns {Payload} A copy.
 */
export function toPayload(value) {
  if (value instanceof ArrayBuffer) return toPayload(new Uint8Array(value));
  if (!ArrayBuffer.isView(value)) return { raw: false, bytes: utf8(JSON.stringify(value) ?? "") };
  return { raw: true, bytes: new Uint8Array(value.buffer, value.byteOffset, value.byteLength).slice() };
}

/**
 * @param {Payload} payload
 * @returns {unknown} The value as the server will read it.
 */
export function fromPayload({ raw, bytes }) {
  if (raw) return bytes;
  return bytes.length ? JSON.parse(new TextDecoder().decode(bytes)) : undefined;
}

/** @param {Command} command */
export function encodeCommandBody({ kind, seen, name, target, playerId, payload }) {
  const w = new Writer().u8(kind).uv(seen).str(name).u8(target).str(playerId);
  return w.u8(Number(payload.raw)).bytes(payload.bytes).finish();
}

/**
 * @param {number} epoch
 * @param {number} number
 * @param {Uint8Array} body
 */
export function encodeCommand(epoch, number, body) {
  return new Writer().u8(COMMAND).uv(epoch).uv(number).raw(body).finish();
}

/**
 * @param {Input[]} inputs
 * @returns {number} How many of the first go into one report or move.
 */
export function inputsThatFit(inputs) {
  let size = INPUTS_HEAD;
  const tooMany = inputs.findIndex(({ payload }) => {
    size += INPUT_HEAD + payload.bytes.length;
    return size > MAX_DATAGRAM;
  });
  return tooMany < 0 ? inputs.length : tooMany;
}

/**
 * @param {Acks} acks
 * @param {ReportBody} [body] Of its inputs, the oldest that fit are written.
 * @param {OwnedPose[]} [owned] As many of these as fit are written.
 */
export function encodeReport({ epoch, snapshot, history, frame }, body, owned = []) {
  const w = new Writer().u8(REPORT).uv(epoch).uv(snapshot).u32(history).uv(frame);
  if (!body) w.u8(Body.none);
  else if ("pose" in body) writePose(w, body);
  else writeInputs(w, body.inputs[0]?.number ?? 0, body.inputs);
  const space = owned.length > 0 ? MAX_DATAGRAM - w.finish().length - PARENT_SIZE : 0;
  writeTail(w, body, owned.slice(0, Math.max(0, Math.floor(space / OWNED_POSE_SIZE))));
  return w.finish();
}

/**
 * Like encodeReport, but leaves out the fields that have their usual value. It falls back to the full form if it must.
 * @param {Acks} acks
 * @param {PoseBody} body
 */
export function encodeShortReport(acks, body) {
  const { epoch, snapshot, history, frame } = acks;
  if (frame > snapshot || body.parentId) return encodeReport(acks, body);
  const { number, corrections, pose } = body;
  const { x, y, z } = pose.position;
  const rotation = { ...pose.rotation, w: pose.rotation.w ?? 0 };
  const tilted = rotation.x !== 0 || rotation.z !== 0;
  const present = [x !== 0, y !== 0, z !== 0, rotation.y !== 0, tilted, rotation.w !== 0];
  present.push(corrections !== 0, history !== NO_LOSS);
  const flags = present.reduce((sum, isPresent, bit) => sum | (Number(isPresent) << bit), 0);

  const w = new Writer().u8(SHORT_REPORT).uv(epoch).uv(snapshot);
  w.uv(snapshot - frame);
  w.uv(number).u8(flags);
  if (history !== NO_LOSS) w.u32(history);
  if (corrections !== 0) w.uv(corrections);
  for (const value of [x, y, z]) if (value !== 0) w.f64(value);
  if (rotation.y !== 0) w.f32(rotation.y);
  if (tilted) w.f32(rotation.x).f32(rotation.z);
  if (rotation.w !== 0) w.f32(rotation.w);
  return w.finish();
}

/**
 * @param {number} epoch
 * @param {Move} move Of its inputs, the oldest that fit are written.
 * @param {OwnedPose[]} [owned]
 */
export function encodeMove(epoch, move, owned = []) {
  const w = new Writer().u8(MOVE).uv(epoch);
  if ("pose" in move) {
    writePose(w, move);
  } else {
    writeInputs(w, move.first, move.inputs);
    w.f64(move.position.x).f64(move.position.y).f64(move.position.z);
  }
  writeTail(w, move, owned);
  return w.finish();
}

/**
 * @param {Writer} w
 * @param {PoseBody} body
 */
function writePose(w, { number, corrections, pose }) {
  writeExactPose(w.u8(Body.pose).uv(number).uv(corrections), pose);
}

/**
 * Ends a report or a move with the parent that its pose is relative to, and the poses of owned entities.
 * @param {Writer} w
 * @param {ReportBody | undefined} body
 * @param {OwnedPose[]} owned
 */
function writeTail(w, body, owned) {
  const parentId = (body && "pose" in body && body.parentId) || 0;
  if (parentId || owned.length > 0) w.uv(parentId);
  for (const { entityId, grant, number, pose } of owned) writeExactPose(w.uv(entityId).uv(grant).uv(number), pose);
}

/**
 * @param {Writer} w
 * @param {Pose} pose
 */
function writeExactPose(w, { position, rotation }) {
  w.f64(position.x).f64(position.y).f64(position.z);
  for (const part of [rotation.x, rotation.y, rotation.z, rotation.w ?? 0]) w.f32(part);
}

/**
 * @param {Writer} w
 * @param {number} first The number of the first.
 * @param {Input[]} inputs
 */
function writeInputs(w, first, inputs) {
  const count = inputsThatFit(inputs);
  w.u8(Body.inputs).uv(first).u8(count);
  for (const { seen, payload } of inputs.slice(0, count)) w.uv(seen).u8(Number(payload.raw)).bytes(payload.bytes);
}
