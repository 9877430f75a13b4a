// Taking, moving and riding objects, in real browsers and with no Go.

import assert from "node:assert/strict";
import { join } from "node:path";
import { browserTest, openPage, ROOT, serve, startNATS, until } from "./harness/index.js";

// The speed limit is high enough that no stall can make an honest step look too long.
const configOf = (objects) => ({
  static: join(ROOT, "e2e/testdata/player"),
  rooms: { yard: { persistent: true, start: ["one"], spawn: [0, 0, 0], max_speed: 40, reconnect: "5m", objects } },
});

async function play(t, server) {
  const page = await openPage(t, server.url);
  page.id = await page.evaluate(async () => {
    const { connect } = await import("/sdk/vicinity.js");
    window.client = await connect();
    window.room = await client.join("yard", { id: "one" });
    window.find = (kind) => [...room.entities.values()].find((entity) => entity.kind === kind);
    window.outcome = (promise) =>
      promise.then(
        () => "ok",
        (error) => `${error.code}: ${error.message}`,
      );
    window.log = [];
    room.on("correct", ({ reason }) => log.push(reason));
    room.on("error", ({ message }) => log.push(message));
    room.on("rejoin", () => log.push("rejoin"));
    return room.self.playerId;
  });
  return page;
}

/** Waits until a page draws a red object at x, with an owner. */
function draws(page, kind, x, owner) {
  const isThere = ([kind, x, owner]) => {
    const object = find(kind);
    return (
      object?.owner === owner && Math.abs(object.smoothed().position.x - x) < 0.006 && object.props.color === "red"
    );
  };
  return until(page, isThere, [kind, x, owner]);
}

browserTest("one of two players wins the ball, and it stays where it is left", async (t) => {
  const env = await startNATS(t);
  const config = configOf({
    ball: { at: [[1, 0, 0]], take: "anyone", reach: 5, max_speed: 100, props: ["color"] },
    kite: { at: [[0, 2, 0]], take: "anyone", props: ["color"] },
    crown: { at: [[0, 0, 1]], take: { role: "king" } },
    flower: { spawn: "anyone", per_player: 1, props: ["color"] },
  });
  const node = () => serve(t, { config, env });
  // The room opens on the first node.
  const [first, second] = [await node(), await node()];
  const pages = await Promise.all([play(t, first), play(t, second)]);

  const grabs = await Promise.all(pages.map((page) => page.evaluate(() => outcome(find("ball").take()))));
  assert.deepEqual(grabs.map((grab) => grab.split(":")[0]).sort(), ["ok", "taken"]);
  const [winner, loser] = grabs[0] === "ok" ? pages : [...pages].reverse();

  const refusals = await loser.evaluate(async () => {
    const flower = await room.spawn("flower", { x: 2 }, { props: { color: "blue" } });
    const attempts = [
      async () => find("ball").move({ x: 9 }),
      () => find("ball").setProps({ color: "green" }),
      () => find("ball").release(),
      () => find("ball").remove(),
      () => find("ball").ride(),
      () => find("crown").take(),
      () => room.spawn("crown"),
      () => room.spawn("flower"),
      () => flower.remove(),
    ];
    const outcomes = [`${flower.props.color} at ${flower.position.x}`];
    for (const attempt of attempts) outcomes.push(await outcome(attempt()));
    return outcomes;
  });
  const expected = [/^blue at 2$/, /only the owner/, /only the owner/, /only the owner/, /objects\.ball\.remove/];
  expected.push(/objects\.ball\.deck/, /objects\.crown\.take/, /objects\.crown\.spawn/, /flower\.per_player/, /^ok$/);
  for (const [i, pattern] of expected.entries()) assert.match(refusals[i], pattern);

  await winner.evaluate(async () => {
    await find("ball").setProps({ color: "red" });
    find("ball").move({ x: 2 });
  });
  await draws(loser, "ball", 2, winner.id);
  await winner.evaluate(async () => {
    find("ball").move({ x: 3.25 });
    await Promise.all([find("ball").release(), find("kite").take(), find("kite").setProps({ color: "red" })]);
  });

  // A live move keeps the ball where it was left, and the kite with its owner, who goes on moving it.
  assert.equal(await first.stop("SIGTERM"), 0);
  await winner.evaluate(() => find("kite").move({ x: 1.5 }));
  await draws(loser, "kite", 1.5, winner.id);
  await Promise.all(pages.map((page) => draws(page, "ball", 3.25, "")));
  assert.deepEqual(await Promise.all(pages.map((page) => page.evaluate(() => log))), [[], []]);

  await Promise.all(pages.map((page) => page.evaluate(() => client.close())));
  assert.equal(await second.stop("SIGTERM"), 0);
  await second.start();
  const latecomer = await play(t, second);
  await Promise.all([draws(latecomer, "ball", 3.25, ""), draws(latecomer, "kite", 1.5, "")]);
});

/** Runs in a page: calls a function before each picture, with the seconds since the last, until it returns true. */
async function eachFrame(draw) {
  for (let last = performance.now(), done = false; !done; ) {
    await new Promise((resolve) => setTimeout(resolve, 16));
    const now = performance.now();
    done = draw(Math.min(0.05, (now - last) / 1000));
    last = now;
  }
}

/** Runs in a page: returns where a player is drawn on a platform, by the platform's own axes. */
function placeOn(kind, playerId) {
  const [platform, rider] = [find(kind).smoothed(), room.entity(playerId).smoothed()];
  const [x, y, z] = ["x", "y", "z"].map((axis) => rider.position[axis] - platform.position[axis]);
  const [sin, cos] = [Math.sin(platform.heading), Math.cos(platform.heading)];
  return { x: x * cos - z * sin, y, z: x * sin + z * cos };
}

/** Runs in a page: the furthest that a rider is drawn from a place, while its platform is drawn going 6 m. */
async function worstError([kind, playerId, place]) {
  const error = () => {
    const { x, y, z } = placeOn(kind, playerId);
    return Math.hypot(x - place.x, y - place.y, z - place.z);
  };
  // The rider's last step may still be on its way.
  await eachFrame(() => room.entity(playerId).parent === find(kind) && error() < 0.02);
  let [worst, travelled, last] = [0, 0, find(kind).smoothed().position];
  await eachFrame(() => {
    const at = find(kind).smoothed().position;
    travelled += Math.hypot(at.x - last.x, at.y - last.y, at.z - last.z);
    last = at;
    // Over the first metres, a rider who has just boarded may still be sliding into place.
    if (travelled > 3) worst = Math.max(worst, error());
    return travelled > 9;
  });
  return worst;
}

browserTest("at 150 ms and 5% loss, a rider is drawn within 5 cm of its place on every screen", async (t) => {
  const deck = { min: [-2, -0.5, -2], max: [2, 3, 2] };
  const config = configOf({
    raft: { at: [[3, 0, 0]], take: "anyone", deck },
    yacht: { at: [[0, 0, -3]], ride: { role: "vip" }, deck },
    // Its deck is wide enough to be over the players all the way.
    lift: {
      path: [
        [0, 20, 0],
        [4, 23, 0],
      ],
      speed: 4,
      deck: { min: [-30, -1, -30], max: [30, 3, 30] },
    },
  });
  const server = await serve(t, { config, flags: ["--bad-link", "latency=150ms,loss=5%"] });
  const pages = await Promise.all([play(t, server), play(t, server), play(t, server)]);
  const [rider, driver] = pages;
  for (const page of pages) {
    await page.evaluate(`window.eachFrame = ${eachFrame}; window.placeOn = ${placeOn}; 0`);
    await until(page, () => client.transport === "webrtc" && room.entities.size === 5);
  }
  const staysInPlace = async (kind) => {
    const place = await rider.evaluate((kind) => placeOn(kind, room.self.playerId), kind);
    const errors = await Promise.all(pages.map((page) => page.evaluate(worstError, [kind, rider.id, place])));
    t.diagnostic(
      `${kind}: the worst errors of the rider, the driver and a bystander are ${errors.map((e) => e.toFixed(4))}`,
    );
    assert.ok(Math.max(...errors) < 0.05, `${errors}`);
  };

  // The rider walks on to the raft, and walks on there while it is driven round in a circle.
  const walk = (axis, speed, isThere) =>
    rider.evaluate(`eachFrame((dt) => {
      room.move({ ${axis}: room.self.position.${axis} + ${speed} * dt });
      return (${isThere})();
    })`);
  await walk("x", 3, () => room.self.parent === find("raft"));
  await until(driver, (id) => room.entity(id).parent === find("raft"), rider.id);
  await driver.evaluate(async () => {
    await find("raft").take();
    let angle = 0;
    eachFrame((dt) => {
      angle += dt;
      find("raft").move({ x: 8 - 5 * Math.cos(angle), z: 5 * Math.sin(angle) }, angle);
    });
  });
  await rider.evaluate(() =>
    eachFrame((dt) => {
      const { position } = room.self.smoothed();
      const { heading } = find("raft").smoothed();
      room.move({ x: position.x + 3 * dt * Math.cos(heading), z: position.z - 3 * dt * Math.sin(heading) });
      return placeOn("raft", room.self.playerId).x > 1;
    }),
  );
  await staysInPlace("raft");

  // It steps off the moving raft, and everyone comes to draw it where it stands. The server has corrected nothing.
  await walk("y", 4, () => !room.self.parent);
  const ashore = await rider.evaluate(() => room.self.position);
  const drawnAshore = ([id, at]) => {
    const { x, y, z } = room.entity(id).smoothed().position;
    return !room.entity(id).parent && Math.hypot(x - at.x, y - at.y, z - at.z) < 0.01;
  };
  await Promise.all(pages.map((page) => until(page, drawnAshore, [rider.id, ashore])));
  assert.deepEqual(await rider.evaluate(() => log), []);

  await rider.evaluate(() => find("lift").ride());
  await staysInPlace("lift");
  await rider.evaluate(() => room.getOff());
  assert.equal(await rider.evaluate(() => room.self.parent === undefined), true);

  // A guest that walks on to a deck that is not for it is told why, and is put back.
  const [, , guest] = pages;
  await guest.evaluate(() => room.move({ z: -1.5 }));
  await until(guest, () => log.some((line) => line.includes("objects.yacht.ride")) && !room.self.parent);
  assert.equal(await guest.evaluate(() => room.self.position.z), 0);
});
