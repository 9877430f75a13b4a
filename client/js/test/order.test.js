import assert from "node:assert/strict";
import { test } from "node:test";
import { near, Rig, TICK } from "./rig.js";
import { readVectors } from "./vectors.js";
import { op, readCommand, readMove, readReport } from "./wire.js";

const scripts = readVectors("internal/wire/testdata/order.json");
const welcome = { features: ["moves", "shifts", "pieces"] };

function describe(data) {
  const body = ({ pose, inputs }, ofPose, ofInputs) =>
    pose ? `${ofPose} ${pose.x}` : `${ofInputs} ${inputs?.map(({ number }) => number)}`;
  if (typeof data === "string") return JSON.parse(data).type;
  if (data[0] === 0) return body(readReport(data.subarray(1)), "report of", "report of inputs");
  if (data[0] === 4) return body(readMove(data), "move to", "move by inputs");
  return `command ${readCommand(data).number}`;
}

/** Returns a function that takes what has been sent on the newest socket since it was last called. */
function listen(rig) {
  const sent = [];
  rig.socket.send = (data) => sent.push(describe(data));
  return () => sent.splice(0);
}

test("the SDK sends in the order and at the moments that roomtest's players do", async () => {
  for (const { movement, steps } of scripts) {
    const rig = await Rig.seated(undefined, { config: { movement }, welcome });
    const { room, client } = rig;
    // From here on, each tick's time holds one send tick.
    rig.advance(TICK * 1.75);
    if (movement === "server") room.predict({ input: () => ({}) });
    const sent = listen(rig);
    const actions = {
      move: (x) => room.move({ x: Number(x) }),
      send: () => room.send("chat"),
      setProps: () => room.setProps({ hat: 1 }),
      teleport: () => room.teleport({ x: 0 }),
      join: () => client.join("plaza"),
      leave: () => room.leave(),
      tick: () => rig.advance(TICK),
    };
    for (const [i, step] of steps.entries()) {
      const [action, argument] = step.do.split(" ");
      actions[action](argument);
      assert.deepEqual(sent(), step.sends, `${movement} movement, step ${i}, ${step.do}`);
    }
  }
});

test("the last move goes out before the client closes, and before its page is left", async () => {
  for (const end of [(rig) => rig.client.close(), (rig) => rig.hidePage()]) {
    const rig = await Rig.seated(undefined, { welcome });
    const sent = listen(rig);
    rig.room.move({ x: 7 });
    end(rig);
    assert.deepEqual(sent(), ["move to 7"]);
  }
});

test("a server that does not know moves is sent none", async () => {
  const rig = await Rig.seated();
  const sent = listen(rig);
  rig.room.move({ x: 7 });
  rig.room.send("plant");
  assert.deepEqual(sent(), ["command 1"]);
});

test("after a resume each command goes again behind its own move, and after a lost seat behind none", async () => {
  for (const resumed of [true, false]) {
    const rig = await Rig.seated(undefined, { welcome });
    await rig.reconnect(undefined, welcome);
    if (!resumed) rig.socket.say({ type: "error", code: "resume_failed", message: "gone" });
    const ref = rig.socket.last("join")?.ref;
    for (const x of [1, 2]) {
      rig.room.move({ x });
      rig.room.send("plant");
    }
    const sent = listen(rig);
    rig.joined({ resumed, ref });
    const all = ["move to 1", "command 1", "move to 2", "command 2"];
    assert.deepEqual(sent(), resumed ? all : ["command 1", "command 2"]);
  }
});

test("large inputs lag by about a round trip, also after an outage", async () => {
  for (const [tickRate, size, rtt] of [
    [60, 100, 150],
    [20, 250, 200],
  ]) {
    const rig = await Rig.seated(undefined, { config: { movement: "server", tickRate, sendRate: tickRate } });
    const server = { input: 0, tick: 1, up: false };
    let made = 0;
    rig.rtt = rtt;
    rig.onReport = ({ inputs = [] }) =>
      server.up &&
      rig.later(rtt / 2, () => {
        for (const { number } of inputs) if (number === server.input + 1) server.input++;
      });
    const tick = () => {
      const fields = { tick: ++server.tick, input: server.input, self: {} };
      rig.later(rtt / 2, () => rig.snapshot(fields));
      rig.later(1000 / tickRate, tick);
    };
    rig.later(1000 / tickRate, tick);
    rig.room.predict({ input: () => new Uint8Array(size).fill(++made) });
    rig.advance(500);
    server.up = true;
    rig.advance(10_000);
    const lag = ((made - server.input) * 1000) / tickRate;
    assert.ok(lag <= rtt && made > 10 * tickRate, `the server is ${lag} ms behind ${made} inputs`);
  }
});

test("large inputs go on at once after an outage, however long the last pings took", async () => {
  for (const outage of [6000, 6400, 6800]) {
    const rig = await Rig.seated(undefined, { config: { movement: "server" } });
    rig.rtt = 1500;
    rig.room.predict({ input: () => new Uint8Array(250) });
    rig.advance(outage);
    assert.equal(rig.client.rtt, 1500);
    let oldestIsSent = false;
    rig.onReport = ({ inputs }) => {
      oldestIsSent ||= inputs[0].number === 1;
    };
    rig.advance(250);
    assert.ok(oldestIsSent, `after ${outage} ms`);
  }
});

test("through a stall of snapshots and after it, a command says the tick at which entities are drawn", async () => {
  const rig = await Rig.seated([op.self(), op.enter(0, 2, { x: 1 })]);
  for (let i = 0; i < 60; i++) {
    rig.advance(TICK);
    if (i < 20 || i > 45 || (i > 31 && i % 4 === 0)) rig.snapshot({ pose: { x: rig.tick } });
    rig.room.send("shoot");
    const drawn = rig.room.entities.get(2).smoothed().position.x;
    if (i > 2) near(rig.socket.commands[i].seen / 256, drawn, 0.01);
  }
});

test("an input function sees the position after the last input, when several fall due at once", async () => {
  const rig = await Rig.seated(undefined, { config: { movement: "server" } });
  const seen = [];
  rig.throttle = 4 * TICK;
  rig.room.predict({ input: () => seen.push(rig.room.self.position.x), step: (state) => state.position.x++ });
  rig.advance(500);
  assert.deepEqual(seen.slice(0, 6), [0, 1, 2, 3, 4, 5]);
});
