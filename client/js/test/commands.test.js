import assert from "node:assert/strict";
import { test } from "node:test";
import { Rig, record, settle, TICK } from "./rig.js";
import { op } from "./wire.js";

const failures = (room) => record(room, { error: ({ code, command = "" }) => `${code} ${command}` });

test("commands carry their target, their data and the tick being drawn", async () => {
  const rig = await Rig.seated([op.self({ z: 2 })]);
  for (let i = 0; i < 8; i++) {
    rig.advance(50);
    rig.snapshot({});
  }
  rig.room.send("a", { text: "hé" });
  rig.room.send("b", Uint8Array.of(1, 2, 3).subarray(1), { to: "zone" });
  rig.room.send("c", undefined, { to: "ada" });
  rig.room.send("d", 0, { to: { id: "room" } });
  rig.room.teleport({ x: 1 });
  rig.room.teleport("gate");
  assert.deepEqual(
    rig.socket.commands.map(({ number, kind, name, target, player, data }) => [
      number,
      kind,
      name,
      target,
      player,
      data,
    ]),
    [
      [1, 1, "a", 0, "", { text: "hé" }],
      [2, 1, "b", 2, "", Uint8Array.of(2, 3)],
      [3, 1, "c", 3, "ada", undefined],
      [4, 1, "d", 3, "room", 0],
      [5, 4, "", 0, "", { x: 1, y: 0, z: 2 }],
      [6, 4, "", 0, "", { spawn: "gate" }],
    ],
  );
  assert.equal(rig.socket.commands[0].seen, (rig.tick - 2) * 256);
});

test("{id} means one player whatever the id is, and a missing id is refused", async () => {
  const rig = await Rig.seated();
  const ids = ["nearby", "room", "zone"];
  for (const id of ids) rig.room.send("whisper", "psst", { to: { id } });
  assert.throws(() => rig.room.send("whisper", "psst", { to: { id: undefined } }), /a player: \{id: playerId\}/);
  assert.deepEqual(
    rig.socket.commands.map(({ target, player }) => [target, player]),
    ids.map((id) => [3, id]),
  );
});

test("a request resolves, fails with the game's code, or times out", async () => {
  const rig = await Rig.seated();
  const [good, bad, slow] = ["good", "bad", "slow"].map((name) => rig.room.request(name, 1, { timeout: 300 }));
  rig.frame(op.reply(2, undefined, "too_poor"), op.reply(1, { gold: 3 }));
  rig.advance(350);
  await assert.rejects(slow, { code: "timeout", command: "slow" });
  await assert.rejects(bad, { code: "too_poor", command: "bad" });
  assert.deepEqual(await good, { gold: 3 });
});

test("a refusal names its command even after the acknowledgement, and is a warning if nobody listens", async () => {
  const rig = await Rig.seated();
  rig.room.send("first");
  rig.room.send("second");
  rig.snapshot({ commands: 2 });
  rig.frame(op.reply(1, undefined, "unknown_command"));
  const log = failures(rig.room);
  rig.frame(op.reply(2, undefined, "not_allowed"));
  assert.deepEqual(rig.warnings, ["unknown_command"]);
  assert.deepEqual(log, ["error not_allowed second"]);
});

test("a command at the size limit is sent, and one byte more is refused by name", async () => {
  const rig = await Rig.seated(undefined, { welcome: { maxMessage: 4096 } });
  const fits = 4096 - 17 - 9;
  rig.room.send("x", new Uint8Array(fits));
  await assert.rejects(rig.room.request("x", new Uint8Array(fits + 1)), {
    code: "too_large",
    message: /4097 bytes.*limits\.message_size is 4096/,
  });
  await assert.rejects(rig.client.join("plaza", { data: "é".repeat(2048) }), { code: "too_large" });
  rig.room.send("next");
  assert.deepEqual(
    rig.socket.commands.map(({ number }) => number),
    [1, 2],
  );
});

test("no more than 256 commands or 256 KiB wait for the server", async () => {
  for (const [size, room] of [
    [1, 256],
    [60_000, 4],
  ]) {
    const rig = await Rig.seated();
    const log = failures(rig.room);
    for (let i = 0; i <= room; i++) rig.room.send("x", new Uint8Array(size));
    assert.equal(rig.socket.commands.length, room);
    rig.snapshot({ commands: 1 });
    rig.room.send("x", new Uint8Array(size));
    assert.equal(rig.socket.commands.at(-1).number, room + 1);
    assert.deepEqual([log, rig.client.dropped.commands], [["error backlog x"], 1]);
  }
});

test("when a seat ends, each command that was not applied is reported", async () => {
  const rig = await Rig.seated();
  const log = failures(rig.room);
  rig.room.send("applied");
  const unanswered = rig.room.request("unanswered");
  rig.room.send("late");
  const late = rig.room.request("later");
  rig.left("room_closed", 2);
  rig.room.send("after");
  await assert.rejects(unanswered, { code: "room_closed" });
  await assert.rejects(late, { code: "not_delivered" });
  assert.deepEqual(log, ["error not_delivered late", "error not_delivered after"]);
});

test("a confirmed send waits out a long reconnection, and settles by its own reply", async () => {
  const rig = await Rig.seated();
  const log = failures(rig.room);
  const [taken, refused] = ["a", "b"].map((text) => rig.room.sendConfirmed("chat", text, { to: "room" }));
  rig.advance(20_000);
  await rig.reconnect(undefined, { features: ["confirm"] });
  rig.joined({ resumed: true });
  assert.deepEqual(
    rig.socket.commands.map(({ kind, target, data }) => [kind, target, data]),
    [
      [6, 1, "a"],
      [6, 1, "b"],
    ],
  );
  rig.frame(op.self(), op.reply(1), op.reply(2, undefined, "muted"));
  await taken;
  await assert.rejects(refused, { code: "muted", command: "chat" });
  assert.deepEqual(log, []);
});

test("a confirmed send goes to a node of the first release as a plain one, and its acknowledgement confirms it", async () => {
  const rig = await Rig.seated(undefined, { welcome: { features: ["confirm"] } });
  const outcomes = [];
  for (const text of ["a", "b"]) {
    rig.room.sendConfirmed("chat", text).then(
      () => outcomes.push(`${text} taken`),
      (error) => outcomes.push(`${text} ${error.code}`),
    );
  }
  const kinds = () => rig.socket.commands.map(({ kind }) => kind);
  assert.deepEqual(kinds(), [6, 6]);

  await rig.reconnect();
  rig.joined({ resumed: true });
  rig.frame(op.self());
  await settle();
  assert.deepEqual([kinds(), outcomes], [[1, 1], []]);
  rig.advance(TICK);
  rig.snapshot({ commands: 1 });
  await settle();
  assert.deepEqual(outcomes, ["a taken"]);
  rig.frame(op.reply(2, undefined, "not_allowed"));
  await settle();
  assert.deepEqual(outcomes, ["a taken", "b not_allowed"]);
});
