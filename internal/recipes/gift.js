/** @import { Room } from "/sdk/vicinity.js" */

/**
 * Returns a label and an action for each other player in view.
 * @param {Room} room
 */
export function giftButtons(room) {
  const others = [...room.entities.values()].filter((entity) => entity.playerId);
  return others.map(({ name, playerId }) => ({
    label: `Give 5 gold to ${name}`,
    give: () => room.request("gifts.give", { To: playerId, Gold: 5 }),
  }));
}
