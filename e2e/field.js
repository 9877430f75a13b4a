// What the SDK's browser tests share: a plain room, and players in it that run testdata/player.

import { join } from "node:path";
import { openPage, ROOT, serve, until } from "./harness/index.js";

export const ENGINES = ["pion", "lean"];

/** Players appear at x = 0, or at x = 40 with `spawn: "far"`, and see 20 units. */
export function serveField(t, engine, settings) {
  const field = {
    spawn: { default: [0, 0, 0], far: [40, 0, 0] },
    max_speed: 60,
    client_props: ["color"],
    reconnect: "5m",
    view: { radius: 20 },
    ...settings,
  };
  return serve(t, { engine, config: { static: join(ROOT, "e2e/testdata/player"), rooms: { field } } });
}

/** Joins the room in a page, and sets `page.id` to the player's id. */
export async function enter(page, name, options) {
  page.id = await page.evaluate((options) => enter(options), { name, color: `the colour of ${name}`, ...options });
  return page;
}

export const player = async (t, server, name, options) => enter(await openPage(t, server.url), name, options);

export const uses = (page, transport) => until(page, (transport) => client.transport === transport, transport);

export const events = (page) => page.evaluate(() => events);

export const happened = (page, event) => until(page, (event) => events.includes(event), event);

/** Walks one player to x, and waits until another draws it there. */
export async function walkInSight(walker, x, watcher) {
  await walker.evaluate((x) => walkTo(x), x);
  await drawnAt(watcher, walker, x);
}

export function drawnAt(watcher, other, x) {
  return until(watcher, ([id, x]) => Math.abs(room.entities.get(id)?.smoothed().position.x - x) < 0.006, [other.id, x]);
}

export const numbers = (from, to) => Array.from({ length: to - from }, (_, i) => from + i);

export function say(page, lines) {
  return page.evaluate((lines) => {
    for (const line of lines) room.send("chat", line);
  }, lines);
}

/** Waits for a number of chat messages, and returns all that have come. */
export const heard = (page, count) => until(page, (count) => chat.length >= count && chat, count);
