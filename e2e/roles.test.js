import assert from "node:assert/strict";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { enter, player } from "./field.js";
import { browserTest, openPage, ROOT, serve, signToken, until } from "./harness/index.js";
import { failsWith, statusShows } from "./status.js";

const env = { VICINITY_AUTH_SECRET: "a secret for tests, of over thirty-two bytes" };
const HOUR = 3_600_000;

const field = {
  persistent: true,
  reconnect: "5m",
  spawn: { default: [0, 0], stage: [100, 0] },
  view: { radius: 20 },
  client_props: ["color"],
  claim_props: ["role"],
  moderators: { role: "mod" },
  room_props: { slide: { role: "presenter" }, startedAt: { role: "presenter" } },
  messages: { screen: { role: "presenter" } },
  zones: {
    stage: { min: [90, -10], max: [110, 10], stage: true, admit: { role: "presenter" } },
    vip: { min: [5, -5], max: [15, 5], admit: { role: "vip" } },
  },
};

/** Runs in a page. It shows the room's slide, as a game would. */
function showSlides() {
  const show = () => {
    document.body.textContent = `Slide ${room.props.slide ?? "none"}`;
  };
  room.on("roomProps", show);
  show();
}

const shows = (page, text) => until(page, (text) => document.body.textContent === text, text);

/** Waits until a page's room.time is near this machine's true clock, which is the server's. */
function keepsTime(page) {
  return until(page, () => Math.abs(room.time - trueNow()) < 250);
}

/** Runs in a page before its scripts, and sets its clock an hour ahead. */
function setClockAhead() {
  window.trueNow = Date.now;
  Date.now = () => trueNow() + 3_600_000;
}

browserTest("an event runs from YAML alone: slides, time, roles, blocks and moderation", async (t) => {
  const config = { static: join(ROOT, "e2e/testdata/player"), whispers: "anyone", rooms: { field } };
  const server = await serve(t, { config, env });
  const token = signToken(env.VICINITY_AUTH_SECRET, "--player=pam", "--claim=role=presenter", "--claim=role=mod");
  const pam = await player(t, server, "Pam", { token, spawn: "stage" });
  for (const slide of [1, 2, 3]) {
    await pam.evaluate((slide) => room.setRoomProps({ slide, startedAt: room.time }), slide);
  }

  // A late joiner, whose own clock is wrong, sees the slide, the time and the far-off presenter.
  const gus = await enter(await openPage(t, server.url, { init: setClockAhead }), "Gus");
  await gus.evaluate(showSlides);
  assert.equal(await gus.textContent("body"), "Slide 3");
  const elapsed = await gus.evaluate(() => room.time - room.props.startedAt);
  assert.ok(Math.abs(elapsed) < HOUR / 2, `the slide has been up for ${elapsed} ms`);
  await keepsTime(gus);
  await until(gus, () => room.entity("pam")?.props.role.join() === "presenter,mod");

  // Each thing that a guest may not do is refused by the name of its rule.
  const refusals = await gus.evaluate(async () => {
    const attempts = [
      room.setRoomProps({ slide: 9 }),
      room.sendConfirmed("screen", "mine", { to: "room" }),
      room.kick("pam"),
      room.sendConfirmed("chat", "psst", { to: { zone: "stage" } }),
      new Promise((_, reject) => {
        room.on("error", reject);
        room.move({ x: 10 });
      }),
    ];
    return (await Promise.allSettled(attempts)).map(({ reason }) => `${reason?.code}: ${reason?.message}`);
  });
  const rules = ["room_props.slide", "messages.screen", "moderators", "the message is for the zone", "zones.vip.admit"];
  for (const [i, rule] of rules.entries()) assert.ok(refusals[i].startsWith(`not_allowed: ${rule}`), refusals[i]);
  await until(gus, () => room.self.position.x < 5 && room.zone === "");
  assert.equal(await pam.evaluate(() => room.props.slide), 3);

  // A block leaves out the guest's words, and a mute refuses them.
  const say = (text) => gus.evaluate((text) => room.sendConfirmed("chat", text, { to: "room" }), text);
  await pam.evaluate((id) => {
    client.onMessage("chat", (text) => chat.push(text));
    client.block(id);
  }, gus.id);
  await say("blocked");
  await gus.evaluate(() => client.sendTo("pam", "chat", "whispered"));
  await pam.evaluate((id) => room.mute(id, { seconds: 600, reason: "heckling" }), gus.id);
  await assert.rejects(say("muted"), /heckling/);
  await pam.evaluate((id) => room.unmute(id), gus.id);
  assert.deepEqual(await pam.evaluate(() => chat), []);
  await say("allowed again");

  // The slide and the time last through a restart.
  await server.stop("SIGTERM");
  await server.start();
  for (const page of [pam, gus]) await until(page, () => events.includes("rejoin") && client.seated);
  await shows(gus, "Slide 3");
  await keepsTime(gus);
  await pam.evaluate(() => room.setRoomProps({ slide: 4 }));
  await shows(gus, "Slide 4");

  // A kicked guest is not back at once, even after a reload.
  await pam.evaluate((id) => room.kick(id, { seconds: 600, reason: "enough" }), gus.id);
  await until(gus, () => events.includes("close kicked"));
  await gus.reload();
  assert.equal(await gus.evaluate(() => enter({}).catch((error) => error.ban?.reason)), "enough");
  await pam.evaluate((id) => room.unban(id), gus.id);
  await gus.evaluate(() => client.join("field", { id: "one" }));
  for (const deadline = Date.now() + 30_000; !/moderators\.kick/.test(server.log()); await pause(25)) {
    assert.ok(Date.now() < deadline, `the kick is not in the log: ${server.log()}`);
  }
});

browserTest("the status bar says why a door has refused a kicked player", async (t) => {
  const maps = join(ROOT, "internal/modules/doors/testdata");
  const rooms = {
    field: { client_props: ["color"] },
    street: { map: { file: join(maps, "street.tmx") }, plane: "xy", client_teleport: true },
    inn: { map: { file: join(maps, "inn.tmj"), walls: ["stone"] }, start: ["the-inn"] },
  };
  const config = { static: join(ROOT, "e2e/testdata/player"), moderators: { role: "mod" }, rooms };
  const server = await serve(t, { config, env });
  const pam = await player(t, server, "Pam", {
    token: signToken(env.VICINITY_AUTH_SECRET, "--player=pam", "--claim=role=mod"),
  });
  const gus = await player(t, server, "Gus");
  for (const page of [pam, gus]) await page.evaluate(() => client.join("inn", { id: "the-inn" }));
  await pam.evaluate((id) => client.room.kick({ id }, { seconds: 600, reason: "Please stop" }), gus.id);
  await until(gus, () => !client.room);

  await gus.evaluate(async () => {
    const { Status } = await import("/sdk/status.js");
    await client.join("street");
    await new Status().watch(client);
  });
  const stepIntoDoor = () => gus.evaluate(() => client.room.teleport({ x: 136, y: 8 }));
  await failsWith(gus, "You are banned. Until ", stepIntoDoor);
  await statusShows(gus, "failure", "(Please stop)");
});
