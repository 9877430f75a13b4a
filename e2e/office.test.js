import assert from "node:assert/strict";
import { MARKUP, open, point, text } from "./example-pages.js";
import { browserTest, relay, serve, until } from "./harness/index.js";
import { failsWith, statusIsPlaying, statusShows } from "./status.js";

const HUDDLE = { x: 215, y: 560 };
const BESIDE_HUDDLE = { x: 120, y: 350 };
const JUST_IN_HUDDLE = { x: 120, y: 420 };

async function enter(page, name, avatar) {
  await page.fill("#name", name);
  await page.getByLabel(`Avatar ${avatar + 1}`).check();
  await page.click("#enter");
  await text(page, "online", /\d/);
  return page;
}

async function walk(page, to) {
  await point(page, await page.evaluate((to) => main.view.matrix.transformPoint(to).toJSON(), to));
  await page.mouse.down();
  await page.mouse.up();
  await until(page, (to) => Math.hypot(main.room.self.position.x - to.x, main.room.self.position.y - to.y) < 6, to);
}

async function write(page, line) {
  await page.keyboard.press("Enter");
  await page.keyboard.insertText(line);
}

async function say(page, line) {
  await write(page, line);
  await page.keyboard.press("Enter");
}

const lines = (page) => page.locator("#log li").allTextContents();

browserTest("office: names, avatars, emotes, who is online, and talk that stays in a meeting room", async (t) => {
  // On the WebSocket alone, the relay carries all that a page sends.
  const server = await serve(t, { config: "examples/office/config.yaml", engine: "off" });
  const link = await relay(t, server);
  const [ada, bo, cy] = await Promise.all([link, server, server].map(({ url }) => open(t, url)));
  await ada.fill("#name", " \u200b ");
  await ada.click("#enter");
  await text(ada, "problem", /a name that others can see/);

  await Promise.all([enter(ada, "Ada", 2), enter(bo, MARKUP, 4), enter(cy, "Cy", 0)]);
  await text(ada, "online", /3/);
  assert.deepEqual((await ada.locator("#roster bdi").allTextContents()).sort(), [MARKUP, "Ada", "Cy"]);
  await until(cy, () => String([...main.room.entities.values()].map((e) => e.props.avatar).sort()) === "2,4");
  await cy.evaluate(() => {
    window.emotes = [];
    main.room.onMessage("emote", (number) => emotes.push(number));
  });
  await ada.keyboard.press("Control+2");
  await ada.keyboard.press("3");
  await until(cy, () => emotes.length > 0 && written.has("✔ Agreed"));
  assert.deepEqual(await cy.evaluate(() => emotes), [2]);

  t.diagnostic("a shortcut does not walk, since macOS sends no keyup for it");
  const drift = await ada.evaluate(async () => {
    const { x } = main.room.self.position;
    dispatchEvent(new KeyboardEvent("keydown", { code: "KeyA", metaKey: true }));
    for (let frame = 0; frame < 3; frame++) await new Promise(requestAnimationFrame);
    return main.room.self.position.x - x;
  });
  assert.equal(drift, 0);

  t.diagnostic("one click inside the meeting room, whose door is on the far side from here, finds the way in");
  await Promise.all([walk(ada, HUDDLE), walk(bo, HUDDLE)]);
  await text(ada, "audience", /2 in Huddle/);
  await text(cy, "roster", /AdaHuddle/);
  await say(ada, "a secret");
  await Promise.all([text(bo, "log", /Adaa secret/), text(ada, "log", /Adaa secret/)]);
  await say(cy, MARKUP);
  await Promise.all([text(ada, "log", /Cy<b onclick/), text(cy, "log", /Cy<b onclick/)]);

  t.diagnostic("a player walks in and talks on a link that has died unnoticed");
  await walk(ada, BESIDE_HUDDLE);
  await text(ada, "audience", /everyone/);
  link.swallow();
  await walk(ada, JUST_IN_HUDDLE);
  await say(ada, "a late secret");
  assert.ok(!(await lines(ada)).includes("Adaa late secret"), "a line that is not sent shows as said");
  link.cut();
  await text(bo, "log", /Adaa late secret/);
  await text(ada, "log", /Adaa late secret/);

  t.diagnostic("a line is begun in the meeting room, and the seat is lost");
  await write(ada, "a lost secret");
  await server.stop("SIGKILL");
  await statusShows(ada, "connection", "Reconnecting");
  await text(ada, "online", /You are offline/);
  assert.equal(await ada.locator("#roster li").count(), 0);
  await failsWith(ada, "You are offline", () => ada.press("#say", "Enter"));
  await server.start();
  await Promise.all([ada, bo, cy].map((page) => text(page, "online", /3/)));
  await statusIsPlaying(ada);
  await text(ada, "audience", /Private: for Huddle/);
  await failsWith(ada, "That is for Huddle", () => ada.press("#say", "Enter"));
  assert.equal(await ada.inputValue("#say"), "a lost secret");

  // Messages from one player keep their order, so any secret would have come before this.
  await ada.fill("#say", "");
  await ada.fill("#say", "hello");
  await ada.press("#say", "Enter");
  await text(cy, "log", /Adahello/);
  assert.deepEqual(await lines(cy), [`Cy${MARKUP}`, "Adahello"]);
  assert.ok(!(await lines(ada)).includes("Adaa lost secret"));

  await bo.goto("about:blank");
  await text(cy, "online", /2/);
});
