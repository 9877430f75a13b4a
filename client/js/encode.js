// What the client sends.

import { utf8, Writer } from "./bytes.js";

/** @import { Pose } from "./types.js" */

/** @typedef {{raw: boolean, bytes: Uint8Array}} Payload */
/** @typedef {{kind: number, seen: number, name: string, target: number, playerId: string, payload: Payload}} Command */
/** @typedef {{epoch: number, snapshot: number, history: number, frame: number}} Acks */
/** @typedef {{number: number, seen: number, payload: Payload}} Input */
/** @typedef {{number: number, corrections: number, pose: Pose}} PoseBody */
/** @typedef {PoseBody | {inputs: Input[]}} ReportBody */

export const Kind = { send: 1, request: 2, props: 3, teleport: 4 };
/** In the order of their numbers; a player is the one after them. */
export const TARGETS = ["nearby", "room", "zone"];
/** The most that the type, epoch and number add to the body of a command. */
export const COMMAND_HEAD = 17;
export const MAX_INPUT = 256;

const REPORT = 1;
const COMMAND = 3;
const MAX_DATAGRAM = 1100;
/** The most bytes of a report before its inputs, and of an input beside its payload. */
const REPORT_HEAD = 39;
const INPUT_HEAD = 11;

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
 * @param {Acks} acks
 * @param {ReportBody} [body] Of its inputs, the oldest that fit are written.
 */
export function encodeReport({ epoch, snapshot, history, frame }, body) {
  const w = new Writer().u8(REPORT).uv(epoch).uv(snapshot).u32(history).uv(frame);
  if (!body) return w.u8(0).finish();
  if ("pose" in body) {
    const { position, rotation } = body.pose;
    w.u8(1).uv(body.number).uv(body.corrections).f64(position.x).f64(position.y).f64(position.z);
    for (const part of [rotation.x, rotation.y, rotation.z, rotation.w ?? 0]) w.f32(part);
    return w.finish();
  }
  let size = REPORT_HEAD;
  const inputs = body.inputs.filter(({ payload }) => {
    size += INPUT_HEAD + payload.bytes.length;
    return size <= MAX_DATAGRAM;
  });
  const first = inputs[0]?.number ?? 0;
  w.u8(2).uv(first).u8(inputs.length);
  for (const { seen, payload } of inputs) w.uv(seen).u8(Number(payload.raw)).bytes(payload.bytes);
  return w.finish();
}
