import { connectButtons } from "./actions.js";
import { get, Refusal } from "./api.js";
import { BanView } from "./bans.js";
import { element, input, List } from "./dom.js";
import { NodeList } from "./nodes.js";
import { RoomView } from "./room.js";
import { connectSearch } from "./search.js";
import { connectDeliveries, connectSavedRooms } from "./stored.js";

/** @import { Room } from "./api.js" */

/** What the operator has picked. The page picks a room only once, when it first sees one. */
const picked = { room: "", player: "" };

/**
 * Why each part of the page is not up to date, or not well. The first is the one that is shown.
 * @type {Map<string, string | undefined>}
 */
const troubles = new Map([["nodes", "connecting"]]);

/** After this many milliseconds without an answer about the nodes, the header no longer says "ready". */
const SLOW_TIME = 1000;

/**
 * @param {string} part
 * @param {string | undefined} trouble
 */
function setTrouble(part, trouble) {
  troubles.set(part, trouble);
  const first = [...troubles.values()].find(Boolean);
  Object.assign(element("health"), { textContent: first ?? "ready", className: first ? "tag" : "tag good" });
}

/**
 * Repeats a refresh while the tab is visible, one at a time. It may return what is wrong.
 * @param {string} part
 * @param {number} interval In milliseconds.
 * @param {() => Promise<string | undefined>} refresh
 * @returns {() => void} Cuts the wait for the next one short.
 */
function poll(part, interval, refresh) {
  let wake = () => {};
  (async () => {
    for (;;) {
      const next = new Promise((resolve) => {
        wake = () => resolve(undefined);
        setTimeout(resolve, interval);
      });
      if (!document.hidden) setTrouble(part, await refresh().catch((error) => error.message));
      await next;
    }
  })();
  return () => wake();
}

const nodes = new NodeList(() => refreshFigures());
poll("nodes", 1000, async () => {
  const first = !nodes.picked;
  const slow = setTimeout(() => setTrouble("nodes", troubles.get("nodes") ?? "waiting for an answer"), SLOW_TIME);
  const trouble = await nodes.refresh().finally(() => clearTimeout(slow));
  element("move").hidden = nodes.all.length === 1;
  if (first) refreshFigures();
  return trouble;
});
const refreshFigures = poll("figures", 1000, () => nodes.refreshFigures());

/** @type {Room[]} */
let rooms = [];
const roomList = new List("rooms", (room) => pickAndReveal(room, ""));

function showRooms() {
  const rows = rooms.map((r) => ({ key: r.id, name: r.id, note: `${r.type} · ${r.players}/${r.maxPlayers}` }));
  roomList.show(rows, picked.room, input("room-filter").value);
}

/**
 * @param {string} room
 * @param {string} player
 */
function pick(room, player) {
  if (room !== picked.room) roomView.showAbsent(room, "Loading…");
  Object.assign(picked, { room, player });
  showRooms();
  refreshRoom();
}

/**
 * On a narrow screen, the room is far from what picks it.
 * @param {string} room
 * @param {string} player
 */
function pickAndReveal(room, player) {
  pick(room, player);
  element("room").scrollIntoView({ block: "nearest" });
}

input("room-filter").oninput = showRooms;
poll("rooms", 2000, async () => {
  try {
    ({ rooms } = await get("rooms"));
  } catch (error) {
    roomList.markStale();
    throw error;
  }
  if (!picked.room && rooms.length > 0) pick(rooms[0].id, "");
  showRooms();
  return undefined;
});

const roomView = new RoomView((player) => pick(picked.room, player));
const refreshRoom = poll("room", 200, async () => {
  const { room, player } = picked;
  if (!room) return undefined;
  const stillPicked = () => picked.room === room && picked.player === player;
  try {
    const inspection = await get("room", { room, player });
    if (stillPicked()) roomView.show(inspection, player);
  } catch (error) {
    const closed = error instanceof Refusal && error.code === "room_not_found";
    const why = closed ? "This room has closed." : `This room cannot be shown. ${/** @type {Error} */ (error).message}`;
    if (stillPicked()) roomView.showAbsent(room, why);
    if (!closed) throw error;
  }
  return undefined;
});

const banView = new BanView(
  () => roomView.player,
  () => refreshBans(),
);
const refreshBans = poll("bans", 3000, () => banView.refresh());

connectButtons(() => ({ nodes: nodes.all, node: nodes.picked, room: roomView.room, player: roomView.player }));
connectSearch(pickAndReveal);
connectSavedRooms();
connectDeliveries();
