import { Status } from "/sdk/status.js";
import { connect } from "/sdk/vicinity.js";

/** How long a speech bubble stays, in milliseconds. */
const BUBBLE_TIME = 5000;

const [canvas] = document.getElementsByTagName("canvas");
const [form] = document.getElementsByTagName("form");
const [input] = document.getElementsByTagName("input");
const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));

// The status bar tells the player of a lost connection, an announcement, or a message that was not sent.
const status = new Status({ parent: document.querySelector("footer") });
const client = await status.watch(connect({ name: `Guest ${Math.floor(Math.random() * 100)}` }));
const color = `hsl(${Math.floor(Math.random() * 360)} 80% 70%)`;
const room = await status.watch(client.join("lawn", { props: { color } }));

/** @type {Map<string | number, {text: string, until: number}>} By player. */
const bubbles = new Map();

/**
 * @param {string} player
 * @param {unknown} text Another page has sent it, so it may be anything.
 */
function showBubble(player, text) {
  if (typeof text !== "string") return;
  bubbles.set(player, { text: text.slice(0, input.maxLength), until: performance.now() + BUBBLE_TIME });
}

room.onMessage("chat", (text, from) => showBubble(from.id, text));
room.on("leave", (entity) => bubbles.delete(entity.id));
// A line shows as said only once the server has taken it. Until then it stays in the box.
form.onsubmit = async (event) => {
  event.preventDefault();
  if (input.readOnly) return;
  const text = input.value;
  input.readOnly = true;
  const sent = await status.attempt(() => room.sendConfirmed("chat", text));
  input.readOnly = false;
  if (!sent) return;
  showBubble(client.player.id, text);
  form.reset();
};

let goal = { x: room.self.position.x, y: room.self.position.y };
canvas.onpointerdown = (event) => {
  const scale = canvas.width / canvas.clientWidth;
  goal = { x: event.offsetX * scale, y: event.offsetY * scale };
};

/** @param {number} seconds */
function walk(seconds) {
  const { x, y } = room.self.position;
  const step = (room.config.maxSpeed || 220) * seconds;
  const share = Math.min(1, step / Math.hypot(goal.x - x, goal.y - y)) || 0;
  room.move({ x: x + (goal.x - x) * share, y: y + (goal.y - y) * share });
}

/** @param {number} now */
function draw(now) {
  pen.reset();
  pen.textAlign = "center";
  pen.font = "18px system-ui, sans-serif";
  for (const entity of [...room.entities.values(), room.self]) {
    const { x, y } = entity.smoothed().position;
    const bubble = bubbles.get(entity.id);
    pen.fillStyle = "white";
    pen.fillText(entity === room.self ? "You" : entity.name, x, y + 36);
    if (bubble && now < bubble.until) pen.fillText(bubble.text, x, y - 26);
    // A player sets its own props, so they too may be anything.
    if (typeof entity.props.color === "string") pen.fillStyle = entity.props.color;
    pen.beginPath();
    pen.arc(x, y, 16, 0, 2 * Math.PI);
    pen.fill();
  }
}

let then = 0;
requestAnimationFrame(function frame(now) {
  if (client.seated) walk(Math.min(now - then, 100) / 1000);
  draw(now);
  then = now;
  requestAnimationFrame(frame);
});
