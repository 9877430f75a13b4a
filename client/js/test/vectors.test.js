import assert from "node:assert/strict";
import { test } from "node:test";
import { decodeFrame, decodeSnapshot } from "../decode.js";
import {
  encodeCommand,
  encodeCommandBody,
  encodeMove,
  encodeReport,
  encodeShortReport,
  fromPayload,
} from "../encode.js";
import { applyRecord, dequantise, ORIGIN } from "../record.js";
import { near, Rig, seeded } from "./rig.js";
import { bytesOf, readVectors } from "./vectors.js";
import { op } from "./wire.js";

const vectors = readVectors("internal/wire/testdata/vectors.json");

const hexOf = (bytes) => Buffer.from(bytes).toString("hex");
const payloadOf = ({ raw = false, data = "" } = {}) => ({ raw, bytes: new Uint8Array(Buffer.from(data, "base64")) });
const quantised = (pose) =>
  pose ? { fields: [...pose.position, ...pose.rotation], teleports: pose.teleports } : ORIGIN;

test("rotations unpack as the vectors say", () => {
  for (const { quaternion, packed, rotation } of vectors.rotations) {
    const config = { precision: 1, rotation: quaternion ? "quaternion" : "euler" };
    const pose = dequantise({ fields: [0, 0, 0, ...packed] }, config);
    for (const axis of "xyzw") near(pose.rotation[axis] ?? 0, rotation[axis], 1e-12);
  }
});

test("snapshots decode as the vectors say", () => {
  for (const { hex, head, updates } of vectors.snapshots) {
    const { records, ...decoded } = decodeSnapshot(bytesOf(hex));
    assert.deepEqual({ ...decoded, hasSelf: decoded.self !== undefined }, { self: undefined, ...head });
    assert.deepEqual(
      records.map(({ slot, record }, i) => [slot, applyRecord(quantised(updates[i].before), record)]),
      updates.map(({ slot, after }) => [slot, quantised(after)]),
    );
  }
});

test("frames decode as the vectors say, without the operations that are unknown", () => {
  const expected = (vector) => {
    const { slot = 0, entity: entityId, kind, player: id = "", name = "", zone = "", present = false } = vector;
    const { self: state, reason = "", text = "", shifts = [] } = vector;
    const { offset, total, bytes = "" } = vector.walls?.piece ?? {};
    const props = fromPayload(payloadOf({ data: vector.props })) ?? {};
    const data = fromPayload(payloadOf(vector.payload));
    return {
      1: { op: "enter", slot, entityId, kind, playerId: id, name, record: quantised(vector.pose), props },
      2: { op: "leave", slot },
      3: { op: "props", slot, patch: props },
      4: { op: "self", entityId, kind, state, props, shifts },
      5: { op: "selfProps", patch: props },
      6: { op: "roomProps", patch: props },
      7: { op: "correct", reason, state, shifts },
      8: { op: "message", name: text, from: { id, name }, data },
      9: { op: "reply", number: vector.command, code: reason, message: text, data },
      10: { op: "host", id },
      11: { op: "roster", present, id, name, zone },
      12: { op: "zone", name: zone },
      13: { op: "zoneMember", present, id, name },
      14: { op: "viewPartial" },
      15: { op: "viewFilled" },
      16: { op: "walls", offset, total, piece: new Uint8Array(Buffer.from(bytes, "base64")) },
      17: { op: "cells", cells: vector.walls?.cells },
    }[vector.code];
  };
  for (const { hex, epoch, tick, ops } of vectors.frames) {
    const frame = decodeFrame(bytesOf(hex));
    for (const enter of frame.operations.filter(({ record }) => record))
      enter.record = applyRecord(ORIGIN, enter.record);
    assert.deepEqual(frame, { epoch, tick, operations: ops.map(expected).filter(Boolean) });
  }
});

test("reports encode as the vectors say", () => {
  for (const { hex, report } of vectors.reports) {
    const { number, corrections, position, rotation } = report;
    const inputs = report.inputs?.map(({ seen, payload }, i) => ({
      number: number + i,
      seen,
      payload: payloadOf(payload),
    }));
    const body = [undefined, { number, corrections, pose: { position, rotation } }, { inputs }][report.body];
    assert.equal(hexOf(encodeReport({ epoch: report.epoch, ...report.acks }, body)), hex);
  }
});

test("short reports encode as the vectors say", () => {
  for (const { hex, report } of vectors.shortReports) {
    const { epoch, acks, number, corrections, position, rotation } = report;
    const body = { number, corrections, pose: { position, rotation } };
    assert.equal(hexOf(encodeShortReport({ epoch, ...acks }, body)), hex);
  }
});

test("moves encode as the vectors say", () => {
  for (const { hex, report } of vectors.moves) {
    const { epoch, body, number, corrections, position, rotation } = report;
    const inputs = (report.inputs ?? []).map(({ seen, payload }) => ({ seen, payload: payloadOf(payload) }));
    const move =
      body === 1 ? { number, corrections, pose: { position, rotation } } : { first: number, inputs, position };
    assert.equal(hexOf(encodeMove(epoch, move)), hex);
  }
});

test("commands encode as the vectors say", () => {
  for (const { hex, command } of vectors.commands) {
    const body = encodeCommandBody({ ...command, playerId: command.player, payload: payloadOf(command.payload) });
    assert.equal(hexOf(encodeCommand(command.epoch, command.number, body)), hex);
  }
});

function damaged(random, samples) {
  const below = (n) => Math.floor(random() * n);
  const bytes = bytesOf(samples[below(samples.length)].hex);
  for (let flips = below(6); flips > 0; flips--) bytes[below(bytes.length)] = random() < 0.3 ? 255 : below(256);
  return random() < 0.5 ? bytes : bytes.subarray(0, below(bytes.length));
}

test("garbage either decodes or fails with bad_message", () => {
  const random = seeded(1);
  for (const [decode, samples] of [
    [decodeFrame, vectors.frames],
    [decodeSnapshot, vectors.snapshots],
  ]) {
    let refused = 0;
    for (let i = 0; i < 10_000; i++) {
      const bytes = damaged(random, samples);
      try {
        decode(bytes);
      } catch (error) {
        assert.equal(error.code, "bad_message", `${hexOf(bytes)}: ${error.stack}`);
        refused++;
      }
    }
    assert.ok(refused > 1000 && refused < 9500, `${refused} refused`);
  }
});

test("garbage datagrams never end a connection, and a garbage frame ends it with a reason", async () => {
  const rig = await Rig.seated([op.self(), op.enter(0, 2), op.enter(1, 3)]);
  const random = seeded(2);
  for (let i = 0; i < 2000; i++) {
    const bytes = damaged(random, vectors.snapshots);
    bytes[1] = rig.epoch;
    rig.socket.say(Uint8Array.of(0, ...bytes));
    assert.ok(Number.isFinite(rig.room.entities.get(2).smoothed().position.x));
  }
  assert.equal(rig.client.state, "connected");
  assert.ok(rig.client.dropped.snapshots > 0);

  const closed = new Promise((resolve) => rig.room.on("close", resolve));
  rig.socket.say(Uint8Array.of(2, 1, 9, 1, 200));
  assert.equal((await closed).code, "bad_message");
});
