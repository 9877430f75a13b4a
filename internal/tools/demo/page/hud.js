// The parts of the page around the canvas. What players write goes in as text, never as markup.

import { isVisible } from "./entry.js";

/** @import { Client, Room } from "/sdk/vicinity.js" */

const LOG_LINES = 6;

/** @param {string} id */
export const element = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} id */
const field = (id) => /** @type {HTMLInputElement} */ (element(id));

/**
 * A name is given when connecting, so a new one loads the page again.
 * @param {string} name
 */
export function showName(name) {
  const input = field("name");
  input.value = name;
  input.addEventListener("change", () => {
    if (isVisible(input.value)) location.search = String(new URLSearchParams({ name: input.value }));
    else input.value = name;
  });
  // A finger on the canvas would leave the field focused, and "change" fires only once it is not.
  element("plaza").addEventListener("pointerdown", () => input.blur());
}

/**
 * @param {string} name
 * @param {string} colour
 * @param {string} text
 */
export function log(name, colour, text) {
  const [who, what] = [name, text].map((textContent) => Object.assign(document.createElement("bdi"), { textContent }));
  const list = element("log");
  who.style.color = colour;
  list.appendChild(document.createElement("li")).append(who, what);
  if (list.children.length > LOG_LINES) list.firstElementChild?.remove();
}

/** @param {(text: string) => Promise<boolean>} say Resolves to whether it was sent. Until then the line stays in its box. */
export function onChat(say) {
  const input = field("say");
  element("chat").addEventListener("submit", async (event) => {
    event.preventDefault();
    if (input.readOnly) return;
    const text = input.value.trim();
    input.blur();
    input.readOnly = true;
    if (!text || (await say(text))) input.value = "";
    input.readOnly = false;
  });
  addEventListener("keydown", (event) => {
    if (event.key === "Escape") input.blur();
    if (event.key !== "Enter" || event.target !== document.body) return;
    event.preventDefault();
    input.focus();
  });
}

/**
 * @param {Client} client
 * @param {Room} room
 */
export function showReadout(client, room) {
  const sample = () => ({ at: performance.now(), down: client.bytesReceived, up: client.bytesSent });
  let last = sample();
  setInterval(() => {
    const now = sample();
    for (const way of /** @type {const} */ (["down", "up"])) {
      const perSecond = Math.round(((now[way] - last[way]) * 1000) / (now.at - last.at));
      element(way).textContent = `${perSecond.toLocaleString("en")} B/s`;
    }
    last = now;
    const name = client.state === "connected" ? { webrtc: "WebRTC", websocket: "WebSocket" }[client.transport] : "none";
    Object.assign(element("transport"), { textContent: name, className: client.transport });
    element("rtt").textContent = client.seated ? `${Math.round(client.rtt)} ms` : "–";
    element("seen").textContent = client.seated ? String(room.entities.size) : "–";
  }, 1000);
}
