// Names over the nearest few players, over whoever speaks, and over those with a role.

import * as THREE from "three";
import { type FestivalEntity, type FestivalRoom, hasRole, otherPlayers } from "../festival";
import { sizeOf } from "./people";
import { label } from "./shapes";

/** In a crowd, more names than one would only hide each other. */
const NEAREST_NAMED = { usually: 6, inCrowd: 1 };
/** A role is a claim of the player's token, so nobody can give itself a badge. The first that fits is shown. */
const BADGES = [
  { role: "performer", title: "Performer", color: "#ff6ec7" },
  { role: "moderator", title: "Moderator", color: "#6ea8ff" },
  { role: "vip", title: "VIP", color: "#ffd166" },
] as const;

export class Tags extends THREE.Group {
  readonly #room: FestivalRoom;
  readonly #speaking: Set<string>;
  readonly #tags = new Map<FestivalEntity, { sprite: THREE.Sprite; speaking: boolean }>();

  constructor(room: FestivalRoom, speaking: Set<string>) {
    super();
    this.#room = room;
    this.#speaking = speaking;
  }

  update(): void {
    const room = this.#room;
    const isSpeaking = (entity: FestivalEntity) => this.#speaking.has(entity.playerId);
    const others = otherPlayers(room);
    const most = room.crowd.count > 0 ? NEAREST_NAMED.inCrowd : NEAREST_NAMED.usually;
    const named = others.filter((entity, rank) => rank < most || entity.props.role || isSpeaking(entity));
    named.push(room.self);

    for (const [entity, { sprite, speaking }] of this.#tags) {
      if (named.includes(entity) && speaking === isSpeaking(entity)) continue;
      this.#tags.delete(entity);
      this.remove(sprite);
      sprite.material.map?.dispose();
      sprite.material.dispose();
    }
    for (const entity of named) {
      const { sprite } = this.#tags.get(entity) ?? this.#addTag(entity, isSpeaking(entity));
      entity.smoothInto(sprite.position);
      sprite.position.y += 2.2 * sizeOf(entity);
    }
  }

  #addTag(entity: FestivalEntity, speaking: boolean) {
    const badge = BADGES.find(({ role }) => hasRole(entity, role));
    const text = [speaking && "♪", entity.name, badge && `· ${badge.title}`].filter(Boolean).join(" ");
    const background = speaking ? "#4de8c2" : badge?.color;
    const sprite = label(text, background ? "#24123d" : "#fff", background ?? "#150d2eb0", 0.5 * sizeOf(entity));
    const tag = { sprite, speaking };
    this.#tags.set(entity, tag);
    this.add(sprite);
    return tag;
  }
}
