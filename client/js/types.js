// The types of the public surface. This module has no code, and browsers never load it.

/** @import { Entity } from "./entity.js" */
/** @import { VicinityError } from "./errors.js" */
/** @import { Room } from "./room.js" */
/** @import { Walls } from "./walls.js" */

/** @typedef {{x: number, y: number, z: number}} Vec */
/** @typedef {{min: Vec, max: Vec}} Box */

/**
 * Angles in radians, in the order Y, X, Z; or a quaternion, with `w`, if the room has `rotation: quaternion`.
 * Angles that you pass in may name another `order`, as a three.js Euler does. Angles that you get are in Y, X, Z.
 * @typedef {{x: number, y: number, z: number, w?: number, order?: string}} Rotation
 */

/**
 * A heading about the up axis, angles, or a quaternion.
 * @typedef {number | Partial<Rotation>} RotationInput
 */

/** @typedef {{position: Vec, rotation: Rotation}} Pose */
/** @typedef {Pose & {velocity: Vec}} Motion */
/** @typedef {Record<string, any>} Props */
/** @typedef {{id: string, name: string}} Player */
/** @typedef {Player & {zone: string}} RosterEntry */
/** @typedef {"connected" | "reconnecting" | "closed"} ClientState */
/** @typedef {"webrtc" | "websocket"} Transport */

/**
 * A player's id, or an object that has it, such as a message's `from`, a roster entry or a player's entity.
 * @typedef {string | {id: string | number}} PlayerOrId
 */

/**
 * Whether a player is online, and in which room. `player` and `room` are ids.
 * @typedef {{player: string, online: boolean, room: string, roomType: string}} Presence
 */

/**
 * @template P
 * @typedef {Pose & {heading: number, props: P}} Drawn
 */

/**
 * @template P
 * @typedef {{[K in keyof P]?: P[K] | null}} Patch
 */

/**
 * @typedef {object} ConnectOptions
 * @property {string} [name]
 * @property {string | (() => string | Promise<string>)} [token] A function is called for each connection.
 * @property {string} [key] A guest's secret, 16 to 128 characters, in place of the one kept for this tab.
 * @property {Transport} [transport] "webrtc", the default, falls back to the WebSocket whenever it must.
 * @property {RTCIceServer[]} [iceServers] TURN servers, besides those that the server names.
 * @property {boolean | {attempts?: number, minDelay?: number, maxDelay?: number}} [reconnect] Delays in milliseconds.
 */

/**
 * @template {Game} G
 * @typedef {object} JoinOptions
 * @property {string} [id] Without it, any room of the type that has a seat.
 * @property {PlayerOrId} [with] Joins the room that this player is in, if the room type's `join_with` allows that.
 * @property {boolean} [back] Joins the persistent room that the player last left, whatever its type.
 *   If there is none, or it cannot be joined, the other options choose the room.
 * @property {"auto" | "never" | "always"} [create]
 * @property {Props} [filter] Metadata that the room must have, and that a new room gets.
 * @property {unknown} [options] For the create hook of a new room.
 * @property {boolean} [private] Keeps a new room out of lists and matchmaking.
 * @property {Partial<PropsOf<G>>} [props]
 * @property {unknown} [data] For the admit and join hooks.
 * @property {string} [spawn] The name of a spawn area.
 * @property {boolean} [spectate]
 * @property {boolean} [partialView] Makes `join` resolve as soon as the nearest entities are there.
 *   The rest of a large view then arrives as "enter" events.
 */

/** @typedef {{to?: "nearby" | "room" | "zone" | (string & {}) | {id: string | number} | {zone: string}}} SendOptions */
/** @typedef {{timeout?: number}} RequestOptions */
/** @typedef {{id: string, type: string, players: number, maxPlayers: number, locked: boolean, metadata: Props}} RoomListing */

/**
 * @typedef {object} BanOptions
 * @property {number} [seconds] How long the kick, ban or mute lasts.
 * @property {string} [reason] Shown to the player. At most 200 characters.
 * @property {boolean} [byAddress] Also keeps out new guests from the player's address.
 *   By default, that happens only if the player is a guest.
 */

/**
 * @typedef {object} RoomConfig
 * @property {number} tickRate
 * @property {number} sendRate
 * @property {number} precision
 * @property {"xz" | "xy"} plane
 * @property {"euler" | "quaternion"} rotation
 * @property {"client" | "server"} movement
 * @property {number} viewRadius
 * @property {number | undefined} maxSpeed
 * @property {Box | undefined} bounds
 * @property {Record<string, Box>} zones
 * @property {{body: number}} [map] Set if the room has walls. `body` is the player's radius.
 */

/**
 * @typedef {object} Dropped
 * @property {number} commands Commands and requests refused for their size or for a full queue.
 * @property {number} reports Reports skipped because a socket's buffer was full.
 * @property {number} snapshots Snapshots that came late, twice, too early or damaged.
 */

/**
 * @template I
 * @typedef {object} Prediction
 * @property {() => I} input Called once per tick. Returns JSON or a Uint8Array, of at most 256 bytes.
 * @property {(state: Motion, input: I, dt: number) => void} [step] Changes `state` as the server will, over `dt` seconds.
 */

/**
 * What a game sends, for the type checker. Whatever is left out is unchecked.
 * @typedef {object} Game
 * @property {object} [messages] The data of each message that arrives, by name.
 * @property {object} [commands] The data of each command for `send`, by name; the same as `messages` if left out.
 * @property {object} [requests] `{data, reply}` of each request, by name.
 * @property {object} [props]
 * @property {object} [roomProps]
 */

/**
 * The type of a field, or `Otherwise` if there is none. The first test passes only for `any`, whose fields are `any` too.
 * @template O
 * @template {string} K
 * @template Otherwise
 * @typedef {0 extends 1 & O ? any : O extends Record<K, infer V> ? V : Otherwise} Field
 */

/**
 * @template G
 * @typedef {Field<G, "messages", Props>} MessagesOf
 */

/**
 * @template G
 * @typedef {Field<G, "commands", MessagesOf<G>>} CommandsOf
 */

/**
 * @template G
 * @typedef {Field<G, "requests", Record<string, {data: any, reply: any}>>} RequestsOf
 */

/**
 * @template G
 * @typedef {Field<G, "props", Props>} PropsOf
 */

/**
 * @template G
 * @typedef {Field<G, "roomProps", Props>} RoomPropsOf
 */

/**
 * Data may be left out only where its type allows undefined.
 * @template D, O
 * @typedef {undefined extends D ? [data?: D, options?: O] : [data: D, options?: O]} DataAnd
 */

/**
 * @template G
 * @typedef {object} RoomEvents
 * @property {[entity: Entity<PropsOf<G>>]} enter
 * @property {[entity: Entity<PropsOf<G>>]} leave
 * @property {[entity: Entity<PropsOf<G>>, patch: Patch<PropsOf<G>>]} props
 * @property {[correction: Pose & {reason: string, heading: number}]} correct
 * @property {[entity: Entity<PropsOf<G>>]} owner The entity's `owner` has changed.
 * @property {[entity: Entity<PropsOf<G>>]} parent The entity's `parent` has changed.
 * @property {[entity: Entity<PropsOf<G>>, reason: string]} correctEntity The server has moved an entity that this player owns.
 * @property {[patch: Patch<RoomPropsOf<G>>]} roomProps
 * @property {[playerId: string]} host
 * @property {[entry: RosterEntry, present: boolean]} roster
 * @property {[name: string, members: ReadonlyMap<string, Player>]} zone
 * @property {[walls: Walls]} walls Cells of the map have opened or closed, or the walls have been sent again.
 * @property {[error: VicinityError]} error
 * @property {[]} rejoin
 * @property {[reason: VicinityError]} close
 */

/**
 * @typedef {object} ClientEvents
 * @property {[state: ClientState, reason: VicinityError | undefined]} state
 * @property {[seated: boolean]} seated `client.seated` has changed.
 * @property {[transport: Transport]} transport
 * @property {[room: Room<any>]} room
 * @property {[presence: Presence]} presence `client.online` has changed: a player came online, went offline or changed room.
 * @property {[error: VicinityError]} error
 */

export {};
