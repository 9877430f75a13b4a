import { letPagesAssign } from "./additions.js";
import { idOf } from "./address.js";
import { Crowd } from "./crowd.js";
import { expectOneOf } from "./emitter.js";
import { Kind } from "./encode.js";
import { VicinityError } from "./errors.js";
import { toRotation } from "./geometry.js";
import { REQUEST_TIMEOUT } from "./outbox.js";

/** @import { Entity } from "./entity.js" */
/** @import { Seat } from "./seat.js" */
/** @import * as T from "./types.js" */

const EVENTS = [
  "enter",
  "leave",
  "props",
  "correct",
  "owner",
  "parent",
  "correctEntity",
  "roomProps",
  "host",
  "roster",
  "zone",
  "walls",
  "error",
  "rejoin",
  "close",
];

/**
 * A room that the player has joined.
 * @template {T.Game} [G=T.Game]
 */
export class Room {
  #seat;
  #leave;
  #crowd;

  /**
   * Rooms come from `client.join`.
   * @param {Seat} seat
   * @param {() => Promise<void>} leave
   */
  constructor(seat, leave) {
    this.#seat = seat;
    this.#leave = leave;
    this.#crowd = new Crowd(seat.crowd);
  }

  /** Keeps Vue from wrapping this object in a proxy, which could not reach the private fields. */
  get [Symbol.toStringTag]() {
    return "VicinityRoom";
  }

  get id() {
    return this.#seat.joined.room;
  }

  get type() {
    return this.#seat.joined.roomType;
  }

  /** @returns {Readonly<T.RoomConfig>} */
  get config() {
    return this.#seat.config;
  }

  /** The player's own entity, or a spectator's camera. */
  get self() {
    return /** @type {Entity<T.PropsOf<G>>} */ (this.#seat.avatar.entity);
  }

  /**
   * The others in view, by `entity.id`.
   * @returns {ReadonlyMap<string | number, Entity<T.PropsOf<G>>>}
   */
  get entities() {
    return this.#seat.view.entities;
  }

  /** The entities within the view radius that `entities` leaves out. It is empty unless the room type has a `crowd_rate`. */
  get crowd() {
    return this.#crowd;
  }

  get props() {
    return /** @type {T.RoomPropsOf<G>} */ (this.#seat.presence.props);
  }

  /** The id of the player who has been here longest. */
  get host() {
    return this.#seat.presence.host;
  }

  /**
   * Everyone in the room, if its type has `roster: true`.
   * @returns {ReadonlyMap<string, T.RosterEntry>}
   */
  get roster() {
    return this.#seat.presence.roster;
  }

  /** The name of the zone that the player is in, or "". */
  get zone() {
    return this.#seat.presence.zone;
  }

  /** @returns {ReadonlyMap<string, T.Player>} */
  get zoneMembers() {
    return this.#seat.presence.zoneMembers;
  }

  /** The walls of the room's map, or undefined if it has none. The object may be replaced at each "walls" event. */
  get walls() {
    return this.#seat.wallReceiver.walls;
  }

  /** The fractional server tick at which others are drawn now. */
  get tick() {
    return this.#seat.clock?.drawTick() ?? 0;
  }

  /** The server's clock, in milliseconds since 1970. Unlike `Date.now()`, it is the same for every player. */
  get time() {
    return this.#seat.time;
  }

  get closed() {
    return this.#seat.closed !== undefined;
  }

  /**
   * Finds an entity in view, or the player's own.
   * @param {string | number} id A player's id, or an `entityId`.
   * @returns {Entity<T.PropsOf<G>> | undefined}
   */
  entity(id) {
    if (id === this.self.playerId || id === this.self.entityId) return this.self;
    return this.entities.get((typeof id === "number" && this.#seat.view.find(id)?.id) || id);
  }

  /**
   * An "enter" handler is first called for the entities already in view.
   * @template {keyof T.RoomEvents<G>} K
   * @param {K} event
   * @param {(...args: T.RoomEvents<G>[K]) => void} handler
   * @returns {() => void} Removes the handler.
   */
  on(event, handler) {
    expectOneOf("the event", event, EVENTS);
    const { events, view } = this.#seat;
    const off = events.on(event, handler);
    if (event === "enter") for (const entity of view.entities.values()) events.call(handler, entity);
    return off;
  }

  /**
   * @template {keyof T.MessagesOf<G> & string} K
   * @param {K} name
   * @param {(data: T.MessagesOf<G>[K], from: T.Player) => void} handler `from.id` is "" if game code sent it.
   * @returns {() => void} Removes the handler.
   */
  onMessage(name, handler) {
    return this.#seat.messages.on(name, handler);
  }

  /**
   * Sets the player's pose. Call it as often as you like. Whatever you leave out stays as it is.
   *
   * The player slides along walls, and steps on and off the decks of objects. The pose is always in the world's
   * coordinates, even while the player rides.
   * @param {Partial<T.Vec>} position
   * @param {T.RotationInput} [rotation]
   */
  move(position, rotation) {
    this.#expectMovement("client", "the server moves the players of this room: give it inputs with room.predict");
    this.#seat.objects.walk(position, rotation);
  }

  /** Gets the player off the object that it is riding. */
  getOff() {
    return this.#seat.objects.getOff();
  }

  /**
   * Adds an object to the room, if the room type's `objects` setting allows that.
   * @param {string} kind
   * @param {Partial<T.Vec>} [position] Any coordinate that you leave out is the player's.
   * @param {{rotation?: T.RotationInput, props?: Partial<T.PropsOf<G>>}} [options]
   * @returns {Promise<Entity<T.PropsOf<G>> | undefined>} The new object, or undefined if it is out of view.
   */
  async spawn(kind, position = {}, { rotation = 0, props } = {}) {
    const pose = { position: this.#seat.avatar.complete(position), rotation: toRotation(rotation, this.config) };
    // NaN would become null in JSON, which the server reads as 0.
    if (![pose.position, pose.rotation].flatMap(Object.values).every(Number.isFinite)) {
      throw new TypeError("a position and a rotation must be finite numbers");
    }
    return this.entity(await this.#seat.action("object.spawn", { kind, ...pose, props }));
  }

  /**
   * Sends an input every tick, in a room where the server moves the players, and predicts the outcome.
   * @template I
   * @param {T.Prediction<I>} prediction
   * @returns {() => void} Stops sending inputs.
   */
  predict(prediction) {
    this.#expectMovement("server", "this room takes poses and not inputs: use room.move");
    if (typeof prediction?.input !== "function") throw new TypeError("room.predict needs an input function");
    const { predictor } = this.#seat.avatar;
    if (!this.closed) predictor.game = prediction;
    return () => {
      if (predictor.game === prediction) predictor.game = undefined;
    };
  }

  /**
   * Asks to change the player's props; null deletes one. `self.props` follows when the server agrees.
   * @param {T.Patch<T.PropsOf<G>>} patch
   */
  setProps(patch) {
    this.#seat.command(Kind.props, "setProps", patch, { reject: (error) => this.#seat.fail(error) });
  }

  /**
   * Asks to jump, if the room type has `client_teleport: true`. A "correct" event follows.
   * @param {Partial<T.Vec> | string} to A position, or the name of a spawn area.
   */
  teleport(to) {
    const data = typeof to === "string" ? { spawn: to } : this.#seat.avatar.complete(to);
    this.#seat.command(Kind.teleport, "teleport", data, { reject: (error) => this.#seat.fail(error) });
  }

  /**
   * Sends a command to the game's handler or, if it has none, a message to other players. Failure is an "error" event.
   * @template {keyof T.CommandsOf<G> & string} K
   * @param {K} name
   * @param {T.DataAnd<T.CommandsOf<G>[K], T.SendOptions>} args The data, as JSON or a Uint8Array, and the options.
   *   Address a player as `{to: {id}}`, since a bare id such as "room" would mean the group of that name.
   *   A message to `{to: {zone: name}}` is refused unless the player is still in that zone when it arrives.
   *   `{to: "zone"}` is short for `{to: {zone: room.zone}}`.
   */
  send(name, ...args) {
    const [data, { to = "nearby" } = {}] = /** @type {[unknown, T.SendOptions?]} */ (args);
    this.#seat.command(Kind.send, name, data, { reject: (error) => this.#seat.fail(error) }, to);
  }

  /**
   * Like `send`, but resolves once the server has accepted the message, and rejects if it is refused or lost.
   * It has no timeout: if the client is reconnecting, it waits until the client is back.
   * @template {keyof T.CommandsOf<G> & string} K
   * @param {K} name
   * @param {T.DataAnd<T.CommandsOf<G>[K], T.SendOptions>} args
   * @returns {Promise<void>}
   */
  sendConfirmed(name, ...args) {
    const [data, { to = "nearby" } = {}] = /** @type {[unknown, T.SendOptions?]} */ (args);
    return new Promise((resolve, reject) => {
      const outcome = { resolve: () => resolve(), reject, timeout: Number.POSITIVE_INFINITY };
      this.#seat.command(Kind.confirmedSend, name, data, outcome, to);
    });
  }

  /**
   * Runs the game's handler, and resolves to its reply.
   * @template {keyof T.RequestsOf<G> & string} K
   * @param {K} name
   * @param {T.DataAnd<T.Field<T.RequestsOf<G>[K], "data", undefined>, T.RequestOptions>} args
   * @returns {Promise<T.Field<T.RequestsOf<G>[K], "reply", undefined>>}
   */
  request(name, ...args) {
    const [data, { timeout = REQUEST_TIMEOUT } = {}] = /** @type {[unknown, T.RequestOptions?]} */ (args);
    return new Promise((resolve, reject) => {
      this.#seat.command(Kind.request, name, data, { resolve, reject, timeout });
    });
  }

  /**
   * Connects to proximity voice, if the room type has `voice`. The microphone stays closed unless you pass `microphone`.
   * It rejects if the connection fails, and you can then call it again.
   *
   * The Voice follows the player to other rooms, and later calls return the same one.
   * @param {import("./voice.js").VoiceOptions} [options]
   * @returns {Promise<import("./voice.js").Voice>}
   */
  voice(options = {}) {
    return this.#seat.openVoice(options);
  }

  /**
   * Changes the room's props. A value of null deletes that prop. Unless the room type's `room_props` setting lets this
   * player set every one of them, it rejects and changes nothing.
   * @param {T.Patch<T.RoomPropsOf<G>>} patch
   * @returns {Promise<void>}
   */
  setRoomProps(patch) {
    return this.#seat.action("room_props.set", patch);
  }

  /**
   * Removes a player from this room, and keeps the player out of all rooms of this type for `seconds`. The default is
   * a minute. Only `moderators` may call it.
   * @param {T.PlayerOrId} player
   * @param {T.BanOptions} [options]
   */
  kick(player, options) {
    return this.#moderate("kick", player, options);
  }

  /**
   * Keeps a player out of all rooms of this type, for `seconds` or else until `unban`. The player need not be here.
   * Only `moderators` may call it. A ban by one of the world's moderators holds in the whole world.
   * @param {T.PlayerOrId} player
   * @param {T.BanOptions} [options]
   */
  ban(player, options) {
    return this.#moderate("ban", player, options);
  }

  /**
   * Undoes a ban or a kick. Only `moderators` may call it.
   * @param {T.PlayerOrId} player
   */
  unban(player) {
    return this.#moderate("unban", player);
  }

  /**
   * Silences a player's messages and voice in all rooms of this type, for `seconds` or else until `unmute`.
   * Only `moderators` may call it. A mute by one of the world's moderators holds in every room, whisper and channel.
   * @param {T.PlayerOrId} player
   * @param {Omit<T.BanOptions, "byAddress">} [options]
   */
  mute(player, options) {
    return this.#moderate("mute", player, options);
  }

  /**
   * Undoes `mute`. Only `moderators` may call it.
   * @param {T.PlayerOrId} player
   */
  unmute(player) {
    return this.#moderate("unmute", player);
  }

  /** Gives up the seat. The client stays connected. */
  leave() {
    return this.#leave();
  }

  /**
   * @param {string} action
   * @param {T.PlayerOrId} player
   * @param {T.BanOptions} [options]
   * @returns {Promise<void>}
   */
  async #moderate(action, player, { seconds, reason, byAddress } = {}) {
    // NaN would become null in JSON, and that or 0 would make a ban last for good.
    if (seconds !== undefined && !(Number.isFinite(seconds) && seconds > 0)) {
      throw new TypeError("seconds must be a number above 0");
    }
    await this.#seat.action(`moderators.${action}`, { player: idOf(player), seconds, reason, byAddress });
  }

  /**
   * @param {T.RoomConfig["movement"]} movement
   * @param {string} otherwise
   */
  #expectMovement(movement, otherwise) {
    if (this.config.movement !== movement) throw new VicinityError("not_allowed", otherwise);
  }
}

letPagesAssign(Room, ["crowd", "time", "walls"]);
