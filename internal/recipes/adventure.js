import { connect, lastingKey } from "/sdk/vicinity.js";

/** @import { Room } from "/sdk/vicinity.js" */

/**
 * Connects and joins, and returns what the page's buttons call.
 * @param {(room: Room) => void} enterMap Sets up drawing and walking for a room.
 * @param {(line: string) => void} show
 */
export async function start(enterMap, show) {
  // Without a lasting key, a guest is a new player in each new tab, with an empty inventory.
  const client = await connect({ name: "Ada", key: lastingKey("adventure") });

  client.onMessage("chat", (text, from) => show(`${from.name}: ${text}`));
  await client.subscribe("world");

  let room = await client.join("town", { back: true }); // A returning player starts where it left.
  enterMap(room);
  client.on("room", (next) => {
    room = next; // Each door leads to a new room object.
    enterMap(room);
  });

  return {
    say: (/** @type {string} */ text) => client.publish("world", "chat", text),
    pick: () => room.request("pick").catch((error) => show(error.message)),
    berries: () => room.self.props.inventory.Berries,
  };
}
