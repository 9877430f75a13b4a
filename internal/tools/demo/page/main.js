import { Status } from "/sdk/status.js";
import { connect } from "/sdk/vicinity.js";
import { Cast, colourOf, Ground } from "./cast.js";
import { Controls } from "./controls.js";
import { chooseGuest, joinPlaza } from "./entry.js";
import { element, log, onChat, showName, showReadout } from "./hud.js";
import { stepAside } from "./park.js";
import { Stage } from "./stage.js";

/** @import { Client, Room } from "/sdk/vicinity.js" */

/** Plaza units per second, where the room allows as much. */
const SPEED = 20;
const MAX_CHAT = 140;

const status = new Status();
const guest = await chooseGuest();
showName(guest.name);
const client = await status.watch(connect(guest));
play(client, await status.watch(joinPlaza(client)));

/**
 * @param {Client} client
 * @param {Room} room
 */
function play(client, room) {
  const canvas = /** @type {HTMLCanvasElement} */ (element("plaza"));
  const stage = new Stage(canvas);
  const controls = new Controls(canvas);
  const ground = new Ground(room);
  const cast = new Cast(room, ground);

  showReadout(client, room);

  /** @type {(data: any, from: {id: string, name: string}) => void} */
  const hear = (data, from) => {
    if (typeof data?.text !== "string") return;
    const text = data.text.slice(0, MAX_CHAT).replace(/\s+/g, " ");
    cast.say(room.entity(from.id), text);
    log(from.name, colourOf(room.entity(from.id)), text);
  };
  room.onMessage("chat", hear);
  onChat(async (text) => {
    const sent = await status.attempt(() => room.sendConfirmed("chat", { text }));
    if (sent) hear({ text }, client.player);
    return sent;
  });

  let last = performance.now();
  requestAnimationFrame(function frame(now) {
    const dt = Math.max(0, Math.min((now - last) / 1000, 0.1));
    last = now;
    if (client.seated) walk(room, ground, controls.direction(), dt);
    const camera = ground.toPlaza(room.self.position);
    stage.draw({ camera, figures: cast.update(dt), bounds: ground.bounds, stick: controls.stick }, now);
    requestAnimationFrame(frame);
  });
}

/**
 * @param {Room} room
 * @param {Ground} ground
 * @param {import("./paint.js").Point} direction
 * @param {number} dt
 */
function walk(room, ground, direction, dt) {
  if (!direction.x && !direction.y) return;
  const step = dt * Math.min(SPEED, (room.config.maxSpeed || Number.POSITIVE_INFINITY) / ground.unit);
  const from = ground.toPlaza(room.self.position);
  const to = stepAside({ x: from.x + direction.x * step, y: from.y + direction.y * step });
  const { bounds } = ground;
  if (bounds) {
    to.x = Math.max(bounds.left + 1, Math.min(bounds.right - 1, to.x));
    to.y = Math.max(bounds.top + 1, Math.min(bounds.bottom - 1, to.y));
  }
  // Being pushed out of something must not look like speeding to the server.
  const share = Math.min(1, step / Math.hypot(to.x - from.x, to.y - from.y)) || 0;
  const at = { x: from.x + (to.x - from.x) * share, y: from.y + (to.y - from.y) * share };
  room.move(ground.toRoom(at), ground.heading(direction));
}
