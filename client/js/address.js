import { TARGETS } from "./encode.js";

/** @import { PlayerOrId, SendOptions } from "./types.js" */

/**
 * Turns the `to` of a message into the fields of a command. For a zone, `playerId` carries the zone's name.
 * @param {SendOptions["to"]} to
 * @param {string} shownZone The zone that the page has been told it is in, or "".
 * @returns {{target: number, playerId: string}}
 */
export function addressOf(to, shownZone) {
  if (typeof to === "string") {
    const group = TARGETS.indexOf(to);
    if (group < 0) return { target: TARGETS.length, playerId: to };
    return { target: group, playerId: to === "zone" ? shownZone : "" };
  }
  // An entry of the roster has a zone too, and means its player.
  const { id, zone } = /** @type {{id?: unknown, zone?: unknown}} */ (to ?? {});
  if (typeof id === "string") return { target: TARGETS.length, playerId: id };
  if (id === undefined && typeof zone === "string" && zone) return { target: TARGETS.indexOf("zone"), playerId: zone };
  throw new TypeError(`"to" must be ${TARGETS.join(", ")}, a zone: {zone: name}, or a player: {id: playerId}`);
}

/**
 * Returns the id of a player who is given in either of the ways that `to` allows.
 * @param {PlayerOrId} player
 * @returns {string}
 */
export function idOf(player) {
  const id = typeof player === "string" ? player : player?.id;
  if (typeof id !== "string") throw new TypeError("a player must be a player's id, or an object with such an id");
  return id;
}
