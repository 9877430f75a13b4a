// Walls in a real browser.

import assert from "node:assert/strict";
import { browserTest, openPage, serve, until } from "./harness/index.js";

/** The same stairs twice: in pixels for a client that moves itself, and in tiles on the other plane for one that predicts. */
const rooms = {
  stairs: { map: { file: "stairs.tmx", body: 6 }, plane: "xy", max_speed: 240 },
  steered: { map: { file: "stairs.tmx", body: 0.375, scale: 1 / 16 } },
};

async function play(t, server, roomType) {
  const page = await openPage(t, server.url);
  await page.evaluate(async (roomType) => {
    const { connect } = await import("/sdk/vicinity.js");
    window.client = await connect();
    window.room = await client.join(roomType);
    window.corrections = [];
    room.on("correct", ({ reason }) => corrections.push(reason));
  }, roomType);
  await until(page, () => client.transport === "webrtc");
  return page;
}

const serverAgrees = (page) =>
  until(page, async () => JSON.stringify(await room.request("where")) === JSON.stringify(room.self.position));

/** Runs in the page: leans on the stairs all the way down, and returns where the player was drawn in each frame. */
async function walkDown() {
  const trail = [];
  for (let last = performance.now(); room.self.position.x < 473.99 || room.self.position.y < 169.99; ) {
    await new Promise(requestAnimationFrame);
    const now = performance.now();
    const stride = 150 * Math.min(0.1, (now - last) / 1000);
    last = now;
    room.move(room.walls.slide(room.self.position, { x: stride, y: stride }));
    trail.push(room.self.smoothed().position);
  }
  return trail;
}

/** Runs in the page: the same by inputs. It also lists each input that was replayed to another end than was first drawn. */
async function steerDown() {
  const [trail, firstEnds, mispredicted] = [[], new Map(), []];
  let [count, replays] = [0, 0];
  const stop = room.predict({
    input: () => ({ number: ++count, velocity: { x: 9.3, y: 0, z: 9.3 } }),
    step(state, { number, velocity }, dt) {
      state.position = room.walls.slide(state.position, { x: velocity.x * dt, z: velocity.z * dt });
      const end = JSON.stringify(state.position);
      if (firstEnds.has(number)) replays++;
      else firstEnds.set(number, end);
      if (firstEnds.get(number) !== end) mispredicted.push(number);
    },
  });
  while (room.self.position.x < 29.62 || room.self.position.z < 10.62) {
    await new Promise(requestAnimationFrame);
    const { x, z } = room.self.smoothed().position;
    trail.push({ x: x * 16, y: z * 16 });
  }
  stop();
  return { trail, mispredicted, replays };
}

/** Checks that a trail, in the map's pixels, has come down the stairs with no step back and none into them. */
function assertSmooth(trail) {
  for (const [i, { x, y }] of trail.entries()) {
    const before = trail[Math.max(0, i - 1)];
    assert.ok(x > before.x - 0.01 && y > before.y - 0.01, `a step back from ${before.x},${before.y} to ${x},${y}`);
    assert.ok(y < (2 + Math.floor(x / 48)) * 16 - 4, `in the stairs at ${x},${y}`);
  }
}

browserTest(
  "at 150 ms and 5% loss, a player slides along walls with no correction, in both ways to move",
  async (t) => {
    const flags = ["--bad-link", "latency=150ms,loss=5%"];
    const server = await serve(t, { main: "./e2e/testdata/course", config: { rooms }, flags });
    const [walker, steerer] = await Promise.all([play(t, server, "stairs"), play(t, server, "steered")]);
    const [walked, steered] = await Promise.all([walker.evaluate(walkDown), steerer.evaluate(steerDown)]);

    assertSmooth(walked);
    assertSmooth(steered.trail);
    assert.ok(steered.replays > 0);
    assert.deepEqual(steered.mispredicted, []);
    for (const page of [walker, steerer]) {
      await serverAgrees(page);
      assert.deepEqual(await page.evaluate(() => corrections), []);
    }

    // A page that knows nothing of walls is stopped by the SDK at once, until the server has opened the cell.
    const stepDown = () => {
      room.move({ x: 472, y: 184 });
      return Math.round(room.self.position.y);
    };
    assert.equal(await walker.evaluate(stepDown), 170);
    await walker.evaluate(
      () =>
        new Promise((resolve) => {
          room.on("walls", () => resolve());
          room.send("dig", { x: 472, y: 184, z: 0 });
        }),
    );
    assert.equal(await walker.evaluate(stepDown), 184);
    await serverAgrees(walker);
    assert.deepEqual(await walker.evaluate(() => corrections), ["blocked"]);
  },
);

/** Runs in the dashboard: whether a point of the stairs' map is drawn as a wall. */
function drawnAsWall([x, y]) {
  const canvas = document.getElementById("map");
  const scale = Math.min((canvas.width - 44) / 480, (canvas.height - 44) / 192);
  const [left, top] = [canvas.width / 2 + (x - 240) * scale, canvas.height / 2 + (y - 96) * scale];
  return canvas.getContext("2d").getImageData(left, top, 1, 1).data.join() === "61,83,105,255";
}

browserTest("the dashboard's map draws the walls, and follows their changes", async (t) => {
  const server = await serve(t, { main: "./e2e/testdata/course", config: { rooms } });
  const player = await play(t, server, "stairs");
  const page = await openPage(t, await server.dashboard(), { viewport: { width: 1200, height: 700 } });
  await until(page, drawnAsWall, [104, 120]);
  assert.equal(await page.evaluate(drawnAsWall, [104, 40]), false);

  await player.evaluate(() => room.send("dig", { x: 104, y: 120, z: 0 }));
  await until(page, `!(${drawnAsWall})([104, 120])`);
  assert.equal(await page.evaluate(drawnAsWall, [120, 120]), true);
});
