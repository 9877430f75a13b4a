// The parts of the page around the floor. What other players send is only ever set as text.

import { AVATARS, drawAvatar } from "./avatars.js";

/** @import { Status } from "/sdk/status.js" */
/** @import { Client, Room } from "/sdk/vicinity.js" */

const MAX_LOG = 100;
/** A character that shows: not a space, nor one of no width. */
const VISIBLE = /[^\s\p{Default_Ignorable_Code_Point}\u2800]/u;

export const byId = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));
export const inputById = (/** @type {string} */ id) => /** @type {HTMLInputElement} */ (byId(id));

/** @type {<K extends keyof HTMLElementTagNameMap>(parent: Element, tag: K, text?: string) => HTMLElementTagNameMap[K]} */
export function add(parent, tag, text = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { textContent: text }));
}

/**
 * Asks for a name and an avatar until `enter` succeeds.
 * @param {Status} status
 * @param {(name: string, avatar: number) => Promise<void>} enter
 */
export function showDoor(status, enter) {
  const choices = AVATARS.map((_, avatar) => {
    const label = add(byId("avatars"), "label");
    const portrait = Object.assign(add(label, "canvas"), { width: 56, height: 68 });
    drawAvatar(/** @type {CanvasRenderingContext2D} */ (portrait.getContext("2d")), avatar, 28, 58);
    const choice = { type: "radio", name: "avatar", checked: avatar === 0, ariaLabel: `Avatar ${avatar + 1}` };
    return Object.assign(add(label, "input"), choice);
  });
  const button = inputById("enter");
  button.disabled = false;
  byId("join").onsubmit = async (event) => {
    event.preventDefault();
    button.disabled = true;
    try {
      const name = inputById("name").value.trim();
      if (!VISIBLE.test(name)) throw new Error("Give a name that others can see.");
      const avatar = choices.findIndex((choice) => choice.checked);
      await enter(name, avatar);
      byId("door").removeAttribute("open");
    } catch (error) {
      byId("problem").textContent = status.explain(error);
      button.disabled = false;
    }
  };
}

/**
 * Without a seat, the page cannot know who is there.
 * @type {(client: Client, room: Room) => void}
 */
export function showPeople(client, room) {
  byId("online").textContent = client.seated ? `Online: ${room.roster.size}` : "You are offline";
  byId("roster").replaceChildren();
  if (!client.seated) return;
  for (const { name, zone } of room.roster.values()) {
    const line = add(byId("roster"), "li");
    add(line, "bdi", name);
    add(line, "span", zone);
  }
}

/** @type {(name: string, text: string, inPrivate?: boolean) => void} */
export function log(name, text, inPrivate = false) {
  const lines = byId("log");
  const line = add(lines, "li");
  line.classList.toggle("private", inPrivate);
  add(line, "bdi", name);
  line.append(text);
  if (lines.children.length > MAX_LOG) lines.children[0].remove();
  showLatest();
}

function showLatest() {
  byId("log").scrollTop = byId("log").scrollHeight;
}

// The status bar and a phone's keyboard take their space from the log.
new ResizeObserver(showLatest).observe(byId("log"));
