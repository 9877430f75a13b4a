// The parts of the page around the floor. What other players send is only ever set as text.

import { AVATARS, drawAvatar } from "./avatars.js";

/** @import { Room } from "/sdk/vicinity.js" */

const MAX_LOG = 100;

export const byId = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));
export const inputById = (/** @type {string} */ id) => /** @type {HTMLInputElement} */ (byId(id));

/** @type {<K extends keyof HTMLElementTagNameMap>(parent: Element, tag: K, text?: string) => HTMLElementTagNameMap[K]} */
export function add(parent, tag, text = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { textContent: text }));
}

/**
 * Asks for a name and an avatar until `enter` succeeds.
 * @param {(name: string, avatar: number) => Promise<void>} enter
 */
export function showDoor(enter) {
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
      const avatar = choices.findIndex((choice) => choice.checked);
      await enter(inputById("name").value.trim(), avatar);
      byId("door").removeAttribute("open");
    } catch (error) {
      byId("problem").textContent = error instanceof Error ? error.message : String(error);
      button.disabled = false;
    }
  };
}

/** @param {Room} room */
export function showPeople(room) {
  byId("online").textContent = `Online: ${room.roster.size}`;
  byId("roster").replaceChildren();
  for (const { name, zone } of room.roster.values()) {
    const line = add(byId("roster"), "li");
    add(line, "bdi", name);
    add(line, "span", zone);
  }
  byId("audience").textContent = room.zone ? `Private: ${room.zoneMembers.size} in ${room.zone}` : "Talk to everyone";
  byId("audience").classList.toggle("private", room.zone !== "");
}

/** @type {(name: string, text: string, inPrivate?: boolean) => void} */
export function log(name, text, inPrivate = false) {
  const lines = byId("log");
  const line = add(lines, "li");
  line.classList.toggle("private", inPrivate);
  add(line, "bdi", name);
  line.append(text);
  if (lines.children.length > MAX_LOG) lines.children[0].remove();
  lines.scrollTop = lines.scrollHeight;
}
