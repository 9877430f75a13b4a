// Plays examples/festival on two small screens, by keys and by touch, and looks only at what their pages show.

import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { drawSlowly, FESTIVAL_CONFIG, festivalServer, MARKUP } from "./example-pages.js";
import { browserTest, openPage, ROOT, serve, signToken, until } from "./harness/index.js";
import { scratchFolder } from "./harness/programs.js";
import { failsWith, statusIsPlaying, statusShows } from "./status.js";

const SMALL = { viewport: { width: 520, height: 300 }, hasTouch: true, init: `(${drawSlowly})(400)` };
/** The backgrounds of the first two slides. */
const [MAGENTA, TEAL] = [
  [0xc2, 0x18, 0x9b],
  [0x0b, 0x7f, 0x8f],
];

const press = (page, name) => page.getByRole("button", { name, exact: true }).first().tap();
const shows = (page, selector, hasText) => page.locator(selector, { hasText }).waitFor();

/** Runs in the page: whether the next frame has a patch of a colour. WebGL's picture can be read only as it is drawn. */
function drawsColor(color) {
  const request = window.requestAnimationFrame;
  return new Promise((resolve) => {
    window.requestAnimationFrame = (next) => {
      window.requestAnimationFrame = request;
      request(next);
      const view = document.querySelector("canvas");
      const pen = new OffscreenCanvas(view.width, view.height).getContext("2d");
      pen.drawImage(view, 0, 0);
      const { data } = pen.getImageData(0, 0, view.width, view.height);
      let pixels = 0;
      for (let i = 0; i < data.length; i += 4) {
        if (color.every((level, channel) => Math.abs(data[i + channel] - level) < 4)) pixels++;
      }
      resolve(pixels > 100);
    };
  });
}

async function walkUntil(page, key, hint) {
  await page.keyboard.down(key);
  await shows(page, "#hint", hint);
  await page.keyboard.up(key);
}

/** A server that has stalled may yet have the player out of reach, so this asks a few times. */
async function pickUp(page) {
  const holding = page.locator("#use", { hasText: /Drop|Throw/ });
  for (let tries = 0; tries < 5 && (await holding.count()) === 0; tries++) {
    await page.locator("#use").tap();
    await holding.waitFor({ timeout: 6000 }).catch(() => {});
  }
  await holding.waitFor();
}

/** Serves the festival with a secret, and returns the server and a pass for Nova with some roles. */
async function serveWithPass(t, roles, changes) {
  const options = { ...festivalServer(), ...changes };
  options.env.VICINITY_AUTH_SECRET = randomBytes(32).toString("hex");
  const server = await serve(t, options);
  const claims = roles.map((role) => `--claim=role=${role}`);
  const token = signToken(options.env.VICINITY_AUTH_SECRET, "--player=nova", "--name=Nova", ...claims);
  return { server, token };
}

browserTest("the festival has a performer's screen, a barred stage, things to hold and a moderator", async (t) => {
  const { server, token } = await serveWithPass(t, ["performer", "moderator"]);

  // The room keeps whatever a performer has set, and pages must still draw.
  const earlier = await openPage(t, `${server.url}sdk/vicinity.js`);
  await earlier.evaluate(async (token) => {
    const { connect } = await import("/sdk/vicinity.js");
    const client = await connect({ token, transport: "websocket" });
    const room = await client.join("festival");
    await room.setRoomProps({ slide: "length", fireworksAt: { toString: 0 } });
    await room.leave();
    client.close();
  }, token);

  const nova = await openPage(t, `${server.url}#token=${token}`, SMALL);
  await until(nova, drawsColor, MAGENTA);
  await press(nova, "Next slide");
  await until(nova, drawsColor, TEAL);
  await walkUntil(nova, "ArrowUp", "You are on stage");

  // A late guest sees the same slide, has none of the controls, and is not heard unless it asks.
  const guest = await openPage(t, `${server.url}#name=${encodeURIComponent(MARKUP)}`, SMALL);
  await statusIsPlaying(guest);
  await until(guest, drawsColor, TEAL);
  await guest.locator('#microphone[aria-pressed="false"]:enabled', { hasText: "Mic off" }).waitFor();
  await guest.locator("#controls").waitFor({ state: "hidden" });
  await shows(guest, "#headcount", "2 here");
  await nova.getByLabel("Message").fill(MARKUP);
  await nova.keyboard.press("Enter");
  await shows(guest, "#lines li", `Nova ${MARKUP}`);

  // From anywhere in the spawn, the way ahead ends at the stage, within reach of a glowstick or a ball.
  await guest.keyboard.down("ArrowUp");
  await shows(guest, "#hint", "The stage is for the performer.");
  await pickUp(guest);
  await guest.keyboard.up("ArrowUp");

  await press(nova, "People");
  await shows(nova, "#people li", MARKUP);
  await press(nova, "Kick");
  await statusShows(guest, "connection", "You were removed from this room.");
  await shows(guest, "#microphone:disabled", "Mic off");
  await shows(nova, "#headcount", "1 here");
});

browserTest("a line that was begun in the festival's lounge is not said outside it", async (t) => {
  const config = join(scratchFolder(), "config.yaml");
  const shipped = readFileSync(join(ROOT, FESTIVAL_CONFIG), "utf8");
  writeFileSync(config, shipped.replace(/spawn: .*/, "spawn: [19, -19]"));
  const { server, token } = await serveWithPass(t, ["vip"], { config });

  const nova = await openPage(t, `${server.url}#token=${token}`, SMALL);
  await shows(nova, "#hint", "You are in the VIP lounge");
  const box = nova.getByLabel("Message");
  await box.fill("a secret");
  await box.blur();
  await nova.keyboard.down("ArrowDown");
  await nova.getByPlaceholder("Say to those nearby").waitFor();
  await nova.keyboard.up("ArrowDown");
  await failsWith(nova, "You began that in the lounge", () => box.press("Enter"));

  await box.fill("");
  await box.fill("hello");
  await box.press("Enter");
  await shows(nova, "#lines li", "Nova hello");
  assert.deepEqual(await nova.locator("#lines li").allTextContents(), ["Nova hello"]);
});
