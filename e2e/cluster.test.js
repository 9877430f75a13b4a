import assert from "node:assert/strict";
import { join } from "node:path";
import { drawnAt, events, heard, numbers, player, say, uses, walkInSight } from "./field.js";
import { browserTest, ROOT, serve, startNATS, until } from "./harness/index.js";

const config = {
  static: join(ROOT, "e2e/testdata/player"),
  cluster: { lease: "3s" },
  rooms: { field: { persistent: true, start: ["one"], spawn: [0, 0, 0], max_speed: 60, client_props: ["color"] } },
};

browserTest("browsers follow their room to other nodes, and are back on WebRTC", async (t) => {
  const env = await startNATS(t);
  const node = (engine) => serve(t, { config, engine, env });
  const [first, second] = [await node("pion"), await node("lean")];

  // The room is on the first node, so Bob's join is sent on from the page's own.
  const pages = await Promise.all([player(t, first, "Ada"), player(t, second, "Bob")]);
  const [ada, bob] = pages;
  const onWebRTC = () => Promise.all(pages.map((page) => uses(page, "webrtc")));
  await Promise.all([onWebRTC(), walkInSight(ada, 5, bob), drawnAt(ada, bob, 0)]);

  const stopped = first.stop("SIGTERM");
  for (let line = 0; line < 60; line += 3) await Promise.all(pages.map((page) => say(page, numbers(line, line + 3))));
  assert.equal(await stopped, 0);
  await Promise.all([walkInSight(ada, 9, bob), walkInSight(bob, -4, ada)]);
  await onWebRTC();
  assert.deepEqual([await heard(ada, 60), await heard(bob, 60)], [numbers(0, 60), numbers(0, 60)]);
  assert.deepEqual([await events(ada), await events(bob)], [["enter Bob"], ["enter Ada"]]);

  // Ada's page came from a node that is back, and Bob's from one that is dead.
  await first.start();
  await second.stop("SIGKILL");
  await Promise.all(pages.map((page) => until(page, () => events.includes("rejoin"))));
  await Promise.all([onWebRTC(), walkInSight(ada, 1, bob)]);
});
