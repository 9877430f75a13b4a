// What the page and config.yaml agree on: props, roles and places.

import type { Box, Entity, Room, Vec } from "@vicinity-runtime/client";

/** A client can send anything as a message, or as a prop that it may set. So those are unknown until they are checked. */
export interface Festival {
  messages: { chat: unknown };
  props: { outfit?: unknown; dancing?: unknown; role?: string | string[] };
  roomProps: { slide?: unknown; fireworksAt?: unknown };
}

export type FestivalRoom = Room<Festival>;
export type FestivalEntity = Entity<Festival["props"]>;
export type Role = "performer" | "moderator" | "vip";

export const COLORS = ["#ff6ec7", "#4de8c2", "#ffd166", "#6ea8ff", "#ff8552", "#b98cff", "#a6f05f", "#ff5d73"];

/** The role that each zone admits. The server enforces it, and the page only spares players a bump. */
const ADMITS = { stage: "performer", lounge: "vip" } as const;
export type Zone = keyof typeof ADMITS;
export const ZONES = Object.keys(ADMITS) as Zone[];

/** Where the path of the lift starts. */
export const LANDING = { x: -16, y: 0, z: -22 };

export const STAGE_HEIGHT = 1.4;
/** How far the steps reach into the stage's zone, from its front and sides. */
export const STEPS_DEPTH = 1.5;

const BEATS_PER_MINUTE = 116;

/** Counts beats by the server's clock, so that lights and dancers are in step on every screen. */
export const beatAt = (time: number) => (time / 60_000) * BEATS_PER_MINUTE;

export const hasRole = (entity: FestivalEntity, role: Role) => [entity.props.role].flat().includes(role);

export const mayEnter = (entity: FestivalEntity, zone: Zone) => hasRole(entity, ADMITS[zone]);

export function zoneBox(room: FestivalRoom, zone: Zone): Box {
  return room.config.zones[zone];
}

/** Returns the zone that a point is in, or within a margin of. */
export function zoneAt(room: FestivalRoom, { x, z }: { x: number; z: number }, margin = 0): Zone | undefined {
  return ZONES.find((zone) => {
    const { min, max } = zoneBox(room, zone);
    return x > min.x - margin && x < max.x + margin && z > min.z - margin && z < max.z + margin;
  });
}

export function groundHeight(room: FestivalRoom, { x, z }: { x: number; z: number }): number {
  const { min, max } = zoneBox(room, "stage");
  const inside = Math.min(x - min.x, max.x - x, max.z - z);
  return STAGE_HEIGHT * Math.min(Math.max(inside / STEPS_DEPTH, 0), 1);
}

export const distance = (a: Vec, b: Vec) => Math.hypot(a.x - b.x, a.y - b.y, a.z - b.z);

/** Returns the entities in view that pass a test, the nearest first. */
export function nearest(room: FestivalRoom, test: (entity: FestivalEntity) => boolean): FestivalEntity[] {
  const away = (entity: FestivalEntity) => distance(entity.position, room.self.position);
  return [...room.entities.values()].filter(test).sort((a, b) => away(a) - away(b));
}

/** Returns the other players in view, the nearest first. */
export const otherPlayers = (room: FestivalRoom) => nearest(room, ({ playerId }) => Boolean(playerId));
