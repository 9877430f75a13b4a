// The player's connection and present room. The SDK's status bar shows the state of both.

import type { Client } from "@vicinity-runtime/client";
import { Status } from "@vicinity-runtime/client/status";
import { byId, element } from "./dom";
import type { RealmRoom } from "./protocol";

export const status = new Status({ parent: byId("game") });

export class Session {
  readonly client: Client;
  room: RealmRoom;

  constructor(client: Client, room: RealmRoom) {
    this.client = client;
    this.room = room;
    this.eachRoom((next) => {
      this.room = next;
      next.onMessage("news", (text) => notify(text));
    });
  }

  nameOf(playerId: string): string {
    return this.room.entity(playerId)?.name ?? "Someone";
  }

  /** Calls a function for this room and for each later one. */
  eachRoom(handle: (room: RealmRoom) => void): void {
    this.client.on("room", handle);
    handle(this.room);
  }

  /** Calls a function now, and whenever an entity in view comes, goes or changes its props. */
  onChange(handle: (room: RealmRoom) => void): void {
    this.eachRoom((room) => {
      for (const event of ["enter", "leave", "props", "rejoin"] as const) room.on(event, () => handle(room));
      handle(room);
    });
  }

  /** Does something for the player, and says so if it fails. Resolves to whether it is known to have worked. */
  attempt(action: (room: RealmRoom) => Promise<unknown>): Promise<boolean> {
    return status.attempt(() => action(this.room));
  }
}

/** Shows a line at the top of the stage for a while. There is room for two. */
export function notify(text: string): void {
  const list = byId("notices");
  const notice = element("li", {}, text);
  list.append(notice);
  if (list.children.length > 2) list.children[0].remove();
  setTimeout(() => notice.remove(), 6000);
}
