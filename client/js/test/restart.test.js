import assert from "node:assert/strict";
import { test } from "node:test";
import { Rig } from "./rig.js";

test("a seat that a stopping server has kept is asked for often, and then as after any drop", async () => {
  const rig = await Rig.seated(undefined, { connect: { reconnect: { attempts: 2 } } });
  rig.socket.drop("shutdown");
  while (rig.now < 2900) {
    assert.ok((await rig.redial()) <= 150);
    rig.socket.drop();
  }
  assert.equal(rig.client.state, "reconnecting");
  const pauses = [];
  while (rig.client.state !== "closed") {
    pauses.push(await rig.redial());
    rig.socket.drop();
  }
  assert.ok(pauses.length <= 5 && pauses.at(-1) >= 250, `${pauses}`);
});

test("under dev, a server that takes a minute to come back is found at once", async () => {
  const rig = await Rig.seated(undefined, { welcome: { features: ["dev"] } });
  rig.socket.drop("shutdown");
  while (rig.now < 60_000) {
    assert.ok((await rig.redial()) <= 150);
    rig.socket.drop();
  }
  assert.equal(rig.client.state, "reconnecting");
});

test("restarts in quick succession do not slow the next reconnection", async () => {
  const rig = await Rig.seated();
  for (let restart = 0; restart < 5; restart++) {
    rig.socket.drop("shutdown");
    assert.ok((await rig.redial()) <= 150);
    assert.equal((await rig.accept()).resume.seat, 7);
    rig.joined({ resumed: true });
  }
});

test("a server that has ended the seat is not hurried", async () => {
  const rig = await Rig.seated(undefined, { connect: { reconnect: { minDelay: 2000 } } });
  rig.left("shutdown");
  rig.socket.drop("shutdown");
  assert.ok((await rig.redial()) >= 1000);
});
