/** @import { Client } from "/sdk/vicinity.js" */

/**
 * @param {Client} client
 * @param {string | null} friendId From an invitation link.
 */
export function enter(client, friendId) {
  const comeBack = () => client.join("town", { back: true });
  return friendId ? client.join("town", { with: friendId }).catch(comeBack) : comeBack();
}

/**
 * @param {Client} client
 * @param {(text: string) => void} show
 */
export function explainBans(client, show) {
  client.on("state", (_state, error) => {
    if (error?.ban) show(`Banned until ${error.ban.until?.toLocaleString() ?? "further notice"}: ${error.ban.reason}`);
  });
}
