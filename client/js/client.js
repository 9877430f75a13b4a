import { letPagesAssign } from "./additions.js";
import { idOf } from "./address.js";
import { expectOneOf } from "./emitter.js";
import { VicinityError } from "./errors.js";

/** @import { Room } from "./room.js" */
/** @import { Session } from "./session.js" */
/** @import * as T from "./types.js" */

/** A player's connection to a server. It is in at most one room at a time. */
export class Client {
  #session;

  /**
   * Clients come from `connect`.
   * @param {Session} session
   */
  constructor(session) {
    this.#session = session;
  }

  /** Keeps Vue from wrapping this object in a proxy, which could not reach the private fields. */
  get [Symbol.toStringTag]() {
    return "VicinityClient";
  }

  /** @returns {Readonly<T.Player>} */
  get player() {
    return this.#session.player;
  }

  /** @returns {T.ClientState} */
  get state() {
    return this.#session.state;
  }

  /** Whether the player is in a room and can act there now. After a reconnection it is false until the view is back. */
  get seated() {
    return this.#session.seated;
  }

  /**
   * What carries poses, as of now.
   * @returns {T.Transport}
   */
  get transport() {
    return this.#session.transport;
  }

  /** The round trip in milliseconds; 0 until measured. */
  get rtt() {
    return this.#session.rtt;
  }

  /** Payload bytes, on both transports. */
  get bytesSent() {
    return this.#session.counters.sent;
  }

  get bytesReceived() {
    return this.#session.counters.received;
  }

  /** @returns {Readonly<T.Dropped>} */
  get dropped() {
    return this.#session.dropped;
  }

  /** @returns {Room<any> | undefined} */
  get room() {
    return this.#session.seating.room;
  }

  /**
   * After the page has reloaded, the room that is holding the player's seat. Join it to get that seat back.
   * It is undefined if no seat is held, and after the first join.
   * @returns {{type: string, id: string} | undefined}
   */
  get heldRoom() {
    const held = this.#session.held;
    return held && { type: held.type, id: held.id };
  }

  /**
   * @template {keyof T.ClientEvents} K
   * @param {K} event
   * @param {(...args: T.ClientEvents[K]) => void} handler
   * @returns {() => void} Removes the handler.
   */
  on(event, handler) {
    expectOneOf("the event", event, ["state", "seated", "transport", "room", "presence", "error"]);
    return this.#session.events.on(event, handler);
  }

  /**
   * Takes a seat, and resolves once the view is known. If it fails, the client stays where it was.
   * @template {T.Game} [G=T.Game]
   * @param {string} type
   * @param {T.JoinOptions<NoInfer<G>>} [options]
   * @returns {Promise<Room<G>>}
   */
  join(type, options = {}) {
    return this.#session.seating.join(type, options);
  }

  /**
   * Creates a room and joins it.
   * @template {T.Game} [G=T.Game]
   * @param {string} type
   * @param {Omit<T.JoinOptions<NoInfer<G>>, "create">} [options]
   * @returns {Promise<Room<G>>}
   */
  create(type, options = {}) {
    return this.#session.seating.join(type, { ...options, create: "always" });
  }

  /**
   * Lists the public rooms of a type, oldest first.
   * @param {string} type
   * @param {{filter?: T.Props}} [options]
   * @returns {Promise<T.RoomListing[]>}
   */
  list(type, { filter } = {}) {
    return new Promise((resolve, reject) => {
      this.#session.request(
        { type: "list", roomType: type, filter },
        { resolve: ({ rooms }) => resolve(rooms ?? []), reject },
      );
    });
  }

  /**
   * Whispers to a player in any room, if the server's `whispers` setting allows it. It rejects with "player_not_found"
   * if the player is offline.
   *
   * If the client is reconnecting, this waits until it is back. So do `publish`, `subscribe` and `unsubscribe`.
   * @param {T.PlayerOrId} player
   * @param {string} name
   * @param {unknown} [data] Any JSON value, or a Uint8Array.
   * @returns {Promise<void>}
   */
  async sendTo(player, name, data) {
    return this.#session.feed.request("whisper", { to: idOf(player), name }, data);
  }

  /**
   * Sends a message to every subscriber of a channel, this player included.
   * @param {string} channel
   * @param {string} name
   * @param {unknown} [data] Any JSON value, or a Uint8Array.
   * @returns {Promise<void>}
   */
  publish(channel, name, data) {
    return this.#session.feed.request("publish", { channel, name }, data);
  }

  /**
   * Starts receiving a channel. Its history arrives first, and then each new message.
   * Call `onMessage` before this, or the history is missed.
   * @param {string} channel
   * @returns {Promise<void>}
   */
  subscribe(channel) {
    return this.#session.feed.request("subscribe", { channel });
  }

  /**
   * Stops receiving a channel.
   * @param {string} channel
   * @returns {Promise<void>}
   */
  unsubscribe(channel) {
    return this.#session.feed.request("unsubscribe", { channel });
  }

  /**
   * Handles whispers and channel messages of one name. For messages within the room, use `room.onMessage`.
   * @template [D=any]
   * @param {string} name
   * @param {(data: D, from: T.Player, channel: string | undefined) => void} handler `channel` is undefined for a
   *   whisper. `from.id` is "" if game code sent the message.
   * @returns {() => void} Removes the handler.
   */
  onMessage(name, handler) {
    return this.#session.feed.messages.on(name, handler);
  }

  /**
   * Which room each online friend is in, by player id. Game code chooses whose presence a player is shown, with
   * `ShowPresence`.
   * @returns {ReadonlyMap<string, Readonly<T.Presence>>}
   */
  get online() {
    return this.#session.feed.online;
  }

  /**
   * Stops another player's messages, whispers and channel messages from reaching this one, in every room. It lasts
   * until `unblock`, or until the client is closed. The other player is not told. At most 200 players can be blocked.
   * @param {T.PlayerOrId} player
   */
  block(player) {
    this.#session.blocks.set(idOf(player), true);
  }

  /**
   * Undoes `block`, within about a second.
   * @param {T.PlayerOrId} player
   */
  unblock(player) {
    this.#session.blocks.set(idOf(player), false);
  }

  /**
   * The ids of the players who are blocked.
   * @returns {ReadonlySet<string>}
   */
  get blocked() {
    return this.#session.blocks.players;
  }

  /** Disconnects for good, and frees the seat. */
  close() {
    this.#session.close(new VicinityError("closed", "the client was closed"));
  }
}

letPagesAssign(Client, ["blocked", "heldRoom", "online", "seated"]);
