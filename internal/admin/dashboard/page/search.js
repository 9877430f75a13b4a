// Finds a player in any room of any node.

import { get } from "./api.js";
import { element, input, List, write } from "./dom.js";
import { countOf } from "./format.js";

/** @typedef {{ id: string, name: string, room: string, node: string, connected: boolean }} Found */

/** @param {(room: string, player: string) => void} pick */
export function connectSearch(pick) {
  const dialog = /** @type {HTMLDialogElement} */ (element("find-dialog"));
  const list = new List("found", (key) => {
    const [room, player] = JSON.parse(key);
    dialog.close();
    pick(room, player);
  });
  let searches = 0;

  element("find").onclick = () => dialog.showModal();
  element("find-cancel").onclick = () => dialog.close();
  element("find-form").onsubmit = async (event) => {
    event.preventDefault();
    const number = ++searches;
    list.show([], "");
    write(element("find-result"), "Searching…");
    const { rows, summary } = await search(input("find-text").value.trim());
    if (number !== searches) return;
    list.show(rows, "");
    write(element("find-result"), summary);
  };
}

/** @param {string} text */
async function search(text) {
  try {
    /** @type {{ players: Found[], total: number, unsearched: string[] }} */
    const { players, total, unsearched } = await get("players", { search: text });
    const rows = players.map(({ id, name, room, node, connected }) => ({
      key: JSON.stringify([room, id]),
      name: name || id,
      note: `${id} · in ${room} on ${node}${connected ? "" : " · seat held"}`,
    }));
    const shown = total > players.length ? `, of which ${players.length} are shown` : "";
    const missed = unsearched.length > 0 ? ` Not searched: ${unsearched.join("; ")}.` : "";
    return { rows, summary: `Found ${countOf(total, "player")}${shown}.${missed}` };
  } catch (error) {
    return { rows: [], summary: /** @type {Error} */ (error).message };
  }
}
