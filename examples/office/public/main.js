import { Status } from "/sdk/status.js";
import { connect } from "/sdk/vicinity.js";
import { loadFloor } from "./floor.js";
import { add, byId, showDoor, showPeople } from "./panel.js";
import { talk } from "./talk.js";
import { View } from "./view.js";
import { listen } from "./voice.js";

/** @import { Client, Room } from "/sdk/vicinity.js" */
/** @import { Floor, Point } from "./floor.js" */

/** Pixels per second: a little under the config's max_speed. */
const SPEED = 220;
const EMOTES = ["\\o/ Hello", "♥ Love it", "✔ Agreed", "☕ Coffee?"];

const canvas = /** @type {HTMLCanvasElement} */ (byId("floor"));
export const view = new View(canvas);
/** @type {Room} */
export let room;
const status = new Status();

showDoor(status, async (name, avatar) => {
  const floor = await loadFloor("office.tmj");
  const client = await connect({ name });
  try {
    room = await client.join("office", { id: "office", props: { avatar } });
  } catch (error) {
    client.close();
    throw error;
  }
  await status.watch(client);
  room.on("roster", () => showPeople(client, room));
  client.on("seated", () => showPeople(client, room));
  showPeople(client, room);
  talk(client, room, status, view);
  emote();
  void listen(room, view);
  walk(client, floor);
});

/**
 * Whether a key is neither typed into the chat nor part of a shortcut.
 * @param {KeyboardEvent} event
 */
function isForGame({ target, ctrlKey, metaKey, altKey }) {
  return target !== byId("say") && !ctrlKey && !metaKey && !altKey;
}

function emote() {
  /** @type {(number: unknown, playerId: string) => void} */
  const show = (number, playerId) => {
    if (typeof number === "number" && EMOTES[number]) view.bubble(room.entity(playerId), EMOTES[number], "#ffe08a");
  };
  room.onMessage("emote", (number, from) => show(number, from.id));
  EMOTES.forEach((text, number) => {
    const button = add(byId("emotes"), "button", text);
    button.title = `Key ${number + 1}`;
    button.onclick = async () => {
      button.blur();
      if (await status.attempt(() => room.sendConfirmed("emote", number))) show(number, room.self.playerId);
    };
    addEventListener("keydown", (event) => {
      if (event.key === String(number + 1) && !event.repeat && isForGame(event)) button.click();
    });
  });
}

/** @type {(client: Client, floor: Floor) => void} */
function walk(client, floor) {
  const keys = new Set();
  /**
   * The turns that are left of the way to the last click.
   * @type {Point[]}
   */
  let route = [];
  addEventListener("keydown", (event) => {
    if (isForGame(event)) keys.add(event.code);
  });
  addEventListener("keyup", (event) => keys.delete(event.code));
  addEventListener("blur", () => keys.clear());
  canvas.onclick = (event) => {
    const { x, y } = view.matrix.inverse().transformPoint({ x: event.offsetX, y: event.offsetY });
    // A click on a wall or a table leads beside it.
    const goal = room.walls?.nearest({ x, y });
    route = (goal && room.walls?.path(room.self.position, goal)?.slice(1)) ?? [];
  };
  client.on("seated", () => {
    route = [];
  });
  /** @type {(arrow: string, letter: string) => number} */
  const pressed = (arrow, letter) => Number(keys.has(`Arrow${arrow}`) || keys.has(`Key${letter}`));

  let before = performance.now();
  requestAnimationFrame(function frame(now) {
    const stride = SPEED * Math.max(0, Math.min(0.1, (now - before) / 1000));
    before = now;
    const { x, y } = room.self.position;
    let dx = (pressed("Right", "D") - pressed("Left", "A")) * stride;
    let dy = (pressed("Down", "S") - pressed("Up", "W")) * stride;
    if (dx || dy) route = [];
    if (route.length > 0) [dx, dy] = [route[0].x - x, route[0].y - y];
    const share = Math.min(1, stride / Math.hypot(dx, dy)) || 0;
    if (Math.hypot(dx, dy) <= stride) route.shift();
    // The SDK slides the player along any wall in the way.
    if (client.seated) room.move({ x: x + dx * share, y: y + dy * share });
    view.draw(room, floor);
    requestAnimationFrame(frame);
  });
}
