// Lists those nearby. Anyone can block them, and a moderator can mute, kick and ban them.

import type { Client, Player } from "@vicinity-runtime/client";
import type { Status } from "@vicinity-runtime/client/status";
import { type FestivalRoom, hasRole, otherPlayers } from "../festival";
import { byId, element } from "./dom";

const MUTE = { seconds: 600 };
const BAN = { seconds: 86_400, reason: "A moderator has banned you for a day." };

export function setUpPeople(client: Client, room: FestivalRoom, status: Status): void {
  const list = byId<HTMLElement>("people");
  const toggle = byId("show-people");
  /** Those whom this page has muted or banned, so that it can offer to undo that. */
  const [muted, banned] = [new Set<string>(), new Set<string>()];

  /** Makes a button that does a thing, and then undoes it. `done` has the ids of those to whom it is done. */
  function undoable(id: string, label: string, done: Set<string>, act: () => unknown, undo: () => unknown) {
    const button = element("button");
    const show = () => button.replaceChildren(done.has(id) ? `Un${label.toLowerCase()}` : label);
    button.onclick = async () => {
      const undoing = done.has(id);
      if (!(await status.attempt(undoing ? undo : act))) return;
      if (undoing) done.delete(id);
      else done.add(id);
      show();
    };
    show();
    return button;
  }

  function row({ id, name }: Player): HTMLElement {
    const buttons = element("div");
    buttons.className = "buttons";
    const [block, unblock] = [() => client.block(id), () => client.unblock(id)];
    buttons.append(undoable(id, "Block", new Set(client.blocked), block, unblock));
    if (hasRole(room.self, "moderator")) {
      const [mute, unmute] = [() => room.mute(id, MUTE), () => room.unmute(id)];
      const [ban, unban] = [() => room.ban(id, BAN), () => room.unban(id)];
      const kick = element("button", "Kick");
      kick.onclick = () => status.attempt(() => room.kick(id));
      buttons.append(undoable(id, "Mute", muted, mute, unmute), kick, undoable(id, "Ban", banned, ban, unban));
    }
    return element("li", element("bdi", name), buttons);
  }

  // The list is filled only as it opens. One that sorted itself under a finger would get the wrong player banned.
  toggle.onclick = () => {
    const opening = list.hidden;
    list.hidden = !opening;
    byId("lines").hidden = opening;
    toggle.setAttribute("aria-pressed", String(opening));
    if (!opening) return;
    const players = otherPlayers(room);
    list.replaceChildren(...players.map(({ playerId, name }) => row({ id: playerId, name })));
    if (players.length === 0) list.append(element("li", "Nobody else is here yet."));
  };
}
