import { addressOf } from "./address.js";
import { Avatar } from "./avatar.js";
import { malformed } from "./bytes.js";
import { Clock } from "./clock.js";
import { CrowdTable } from "./crowd-table.js";
import { Emitter } from "./emitter.js";
import { Kind, toPayload } from "./encode.js";
import { VicinityError } from "./errors.js";
import { Objects } from "./objects.js";
import { Outbox, REQUEST_TIMEOUT } from "./outbox.js";
import { Presence } from "./presence.js";
import { Relations } from "./relations.js";
import { Reporter } from "./reporter.js";
import { View } from "./view.js";
import { WallReceiver } from "./walls-receiver.js";

/** @import { CrowdPacket } from "./crowd-packet.js" */
/** @import { Frame, Operation, Snapshot } from "./decode.js" */
/** @import { Outcome } from "./outbox.js" */
/** @import { Platform } from "./platform.js" */
/** @import { Box, Dropped, JoinOptions, Player, RoomConfig, SendOptions } from "./types.js" */
/** @import { Voice, VoiceOptions } from "./voice.js" */

/**
 * What a seat needs of the connection.
 * @typedef {object} Link
 * @property {Player} player
 * @property {number} rtt
 * @property {number} maxMessage
 * @property {Dropped} dropped
 * @property {{players: ReadonlySet<string>}} blocks
 * @property {{read: () => number}} serverTime
 * @property {(feature: string) => boolean} knows Whether the server knows a feature too.
 * @property {(command: Uint8Array) => void} send
 * @property {(options: VoiceOptions) => Promise<Voice>} openVoice
 * @property {() => void} heard Says that the WebSocket is alive.
 * @property {(report: Uint8Array) => void} sendDatagram
 * @property {(first: () => void) => void} pause Runs `first`, and takes more messages, only after awaiting code has run.
 */

/**
 * @typedef {RoomConfig & {epoch: number, seat: unknown, resumed?: boolean, commands?: number, room: string,
 *   roomType: string, clientProps?: string[], spectator?: boolean, crowdRate?: number, crowdStep?: number,
 *   decks?: Record<string, Box>,
 *   voice?: {radius: number, speakers: number, flat?: boolean}}} Joined
 */

/** The protocol state behind a Room. It outlives connections, and the server's seat too if that is lost. */
export class Seat {
  /** The server's seat is gone, and the room is to be joined again. */
  lost = false;
  /** @type {VicinityError | undefined} */
  closed;
  /** Messages and replies applied on the server's seat. */
  received = 0;
  wallReceiver = new WallReceiver();
  /**
   * Set by the first frame of an attachment.
   * @type {Clock | undefined}
   */
  clock;
  /**
   * Undefined while the seat has no connection.
   * @type {Reporter | undefined}
   */
  #reporter;
  #started = false;
  /** Whether a frame has been applied on the server's seat. */
  #known = false;
  /** Whether more of the attachment's first view is to come. */
  #filling = false;
  /** Whether a "rejoin" event is due once the view is there. */
  #rejoined = false;
  /** @type {{resolve: () => void, reject: (error: VicinityError) => void} | undefined} */
  #opening;
  #link;
  #platform;

  /**
   * @param {Link} link
   * @param {Platform} platform
   * @param {Joined} joined
   * @param {JoinOptions<any>} options
   * @param {{resolve: () => void, reject: (error: VicinityError) => void}} opening Settled by the first view, or by closing before it.
   */
  constructor(link, platform, joined, options, opening) {
    this.#link = link;
    this.#platform = platform;
    this.#opening = opening;
    this.joined = joined;
    this.config = configOf(joined);
    this.options = options;
    this.events = new Emitter(platform.report);
    this.messages = new Emitter(platform.report);
    this.crowd = new CrowdTable(platform.now);
    /** @type {Relations} */
    this.relations = new Relations(this, platform.now);
    /** @type {Objects} */
    this.objects = new Objects(this, platform.now);
    /** @type {View} */
    this.view = new View(this.events, this.crowd, this.relations, this.objects);
    this.presence = new Presence(this.events);
    /** @type {Avatar} */
    this.avatar = new Avatar(this, platform.now);
    // Until a new seat's first frame, the avatar's poses and their numbers are those of a seat that is gone.
    this.outbox = new Outbox(
      link,
      () => (this.#known ? { ...this.avatar.moment(), owned: this.objects.poses() } : undefined),
      platform.now,
    );
  }

  /** Whether the seat has a connection, and the application has been given its view on that. */
  get usable() {
    return this.#reporter !== undefined && this.#started && !this.#rejoined;
  }

  get time() {
    return this.#link.serverTime.read();
  }

  /**
   * Finds an entity in view, or the player's own.
   * @param {number} entityId
   */
  find(entityId) {
    return entityId && entityId === this.avatar.entity.entityId ? this.avatar.entity : this.view.find(entityId);
  }

  /**
   * @param {number} entityId
   * @returns {Box | undefined} The area in which players may walk on it.
   */
  deckOf(entityId) {
    const { decks = {} } = this.joined;
    const kind = this.view.find(entityId)?.kind ?? "";
    return Object.hasOwn(decks, kind) ? decks[kind] : undefined;
  }

  /** @param {Joined} joined */
  attach(joined) {
    if (!joined.resumed) this.received = 0;
    this.#known &&= Boolean(joined.resumed);
    this.joined = joined;
    this.config = configOf(joined);
    if (!joined.map) this.wallReceiver = new WallReceiver();
    this.lost = this.#started = false;
    this.#reporter = new Reporter(joined.epoch, this.#link.knows("short"));
    this.outbox.attach(joined.epoch, joined.commands ?? 0);
  }

  detach() {
    this.#filling = false;
    this.#reporter = undefined;
    this.outbox.detach();
  }

  /** @param {Frame} frame */
  frame({ epoch, tick, operations }) {
    if (!this.#reporter || epoch !== this.joined.epoch) return;
    this.#reporter.frame(tick);
    // Counted first, since a handler may end the connection halfway through.
    this.received += operations.filter(isMessageOrReply).length;
    if (this.#started) this.#applyAll(operations, tick);
    else this.#start(operations, tick);
  }

  /**
   * @param {Snapshot} snapshot
   * @returns {boolean} Whether it was applied.
   */
  snapshot(snapshot) {
    if (!this.#started || snapshot.epoch !== this.joined.epoch || !this.#reporter?.snapshot(snapshot)) return false;
    this.clock?.observe(snapshot.tick);
    // While commands get through, a ping may well be stuck behind more of them.
    if (this.outbox.acknowledge(snapshot.commands)) this.#link.heard();
    this.view.move(snapshot, this.config);
    this.avatar.acknowledge(snapshot);
    this.objects.snapshot(snapshot);
    return true;
  }

  /** @param {CrowdPacket} packet */
  crowdPacket(packet) {
    if (this.#started && this.#reporter && packet.epoch === this.joined.epoch) this.crowd.apply(packet);
  }

  /** Does whatever has fallen due. */
  step() {
    // Replies wait behind a large view, however quickly the server has answered.
    if (this.#filling) this.outbox.restartTimeouts();
    else this.outbox.expire();
    this.relations.clearDrawnParents();
    this.avatar.advance();
    if (!this.#started || !this.clock) return;
    const report = this.#reporter?.poll(this.clock, this.avatar, this.objects.unsettledPoses());
    if (report) this.#link.sendDatagram(report);
  }

  /**
   * @param {number} kind
   * @param {string} name
   * @param {unknown} data
   * @param {Outcome} outcome
   * @param {SendOptions["to"]} to
   */
  command(kind, name, data, outcome, to = "nearby") {
    if (typeof name !== "string" || !name) throw new TypeError("a command's name must be a string, and not empty");
    const address = addressOf(to, this.presence.zone);
    if (this.closed) {
      outcome.reject(new VicinityError("not_delivered", `"${name}" was not sent: ${this.closed.message}`, name));
      return;
    }
    const command = {
      kind,
      seen: this.clock?.seen() ?? 0,
      name: kind === Kind.props || kind === Kind.teleport ? "" : name,
      ...address,
      payload: toPayload(data),
    };
    this.outbox.add(name, command, outcome);
  }

  /**
   * Sends a command to one of the server's built-in modules, such as objects or moderation, and resolves to its reply.
   * @param {string} name
   * @param {unknown} [data]
   * @returns {Promise<any>}
   */
  action(name, data) {
    return new Promise((resolve, reject) => {
      this.command(Kind.action, name, data, { resolve, reject, timeout: REQUEST_TIMEOUT });
    });
  }

  /** @param {VoiceOptions} options */
  openVoice(options) {
    return this.closed ? Promise.reject(this.closed) : this.#link.openVoice(options);
  }

  /** @param {VicinityError} error */
  fail(error) {
    if (!this.events.emit("error", error)) this.#platform.warn(error);
  }

  /**
   * @param {VicinityError} reason
   * @param {number} [applied] The number of the last command applied, if the server said.
   */
  lose(reason, applied) {
    this.lost = true;
    this.#abandon(reason, applied);
    this.fail(reason);
  }

  /**
   * @param {VicinityError} reason
   * @param {number} [applied]
   */
  close(reason, applied) {
    if (this.closed) return;
    this.closed = reason;
    this.avatar.predictor.game = undefined;
    this.#abandon(reason, applied);
    this.crowd.restart(this.joined);
    this.view.restart([]);
    this.#opening?.reject(reason);
    this.events.emit("close", reason);
  }

  /** The fields of a join that gives the player this room back. */
  rejoin() {
    const current = this.#opening ? (this.options.props ?? {}) : this.avatar.entity.props;
    const { with: friend, back, ...options } = this.options;
    const otherType = "roomType" in options && options.roomType !== this.joined.roomType;
    // If the server chose the room, the other options may have been meant for another.
    const serverChose = friend || (back && otherType);
    return {
      ...(serverChose ? { spectate: options.spectate, data: options.data } : options),
      roomType: this.joined.roomType,
      id: this.joined.room,
      create: serverChose || options.create === "never" ? "never" : "auto",
      props: Object.fromEntries(Object.entries(current).filter(([key]) => this.joined.clientProps?.includes(key))),
    };
  }

  /**
   * @param {VicinityError} reason
   * @param {number | undefined} applied
   */
  #abandon(reason, applied) {
    this.#known = false;
    this.detach();
    this.outbox.acknowledge(applied ?? 0);
    this.outbox.abandon(reason, applied !== undefined);
  }

  /**
   * Applies the first frame of an attachment, which states everything but perhaps the farther part of the view.
   * @param {Operation[]} operations
   * @param {number} tick
   */
  #start(operations, tick) {
    const [self] = operations;
    if (self?.op !== "self") throw malformed("the first frame does not start with self");
    const resumed = this.#known;
    const clock = new Clock(this.config, tick, this.#platform.now, () => this.#link.rtt);
    this.clock = clock;
    this.#started = true;
    this.#known = true;
    Object.assign(this.avatar.entity, { playerId: this.#link.player.id, name: this.#link.player.name });
    if (!resumed) this.relations.forget(this.avatar.entity.entityId);
    this.avatar.restart(self, { tick, clock, config: this.config, resumed });
    this.crowd.restart(this.joined);
    this.view.restart(resumed ? operations : []);
    this.objects.enter(self, tick);
    for (const operation of operations) {
      if (!isMessageOrReply(operation)) this.#applyToEntities(operation, tick);
    }
    this.presence.restate(operations);
    if (this.closed) return;

    this.#rejoined ||= !resumed;
    this.#filling = operations.some(({ op }) => op === "viewPartial");
    if (!this.#filling || this.options.partialView) this.#open(operations.filter(isMessageOrReply), tick);
  }

  /**
   * Hands the room to the application, or says that it has been joined again, and then goes on with the frame.
   * @param {Operation[]} rest
   * @param {number} tick
   */
  #open(rest, tick) {
    const deliver = () => this.#applyAll(rest, tick);
    const opening = this.#opening;
    const rejoined = this.#rejoined;
    this.#opening = undefined;
    this.#rejoined = false;
    if (opening) {
      this.#link.pause(deliver);
      opening.resolve();
      return;
    }
    if (rejoined) this.events.emit("rejoin");
    deliver();
  }

  /**
   * @param {Operation[]} operations
   * @param {number} tick
   */
  #applyAll(operations, tick) {
    for (const [index, operation] of operations.entries()) {
      if (this.closed) return;
      if (operation.op === "viewFilled") {
        this.#filling = false;
        this.view.filled();
        this.#open(operations.slice(index + 1), tick);
        return;
      }
      if (operation.op === "message") {
        this.presence.settle();
        if (this.#link.blocks.players.has(operation.from.id)) continue;
        this.messages.emit(operation.name, operation.data, operation.from);
      } else if (operation.op === "reply") {
        const unclaimed = this.outbox.settle(operation);
        if (unclaimed) this.fail(unclaimed);
      } else {
        this.#applyToEntities(operation, tick);
        this.presence.apply(operation);
      }
    }
    this.presence.settle();
  }

  /**
   * @param {Operation} operation
   * @param {number} tick
   */
  #applyToEntities(operation, tick) {
    const { clock, config } = this;
    if (this.closed || !clock) return;
    switch (operation.op) {
      case "enter":
        this.objects.enter(operation, tick, () => this.view.enter(operation, tick, clock, config));
        break;
      case "relation":
        this.objects.applyRelation(operation, tick);
        break;
      case "leave":
        this.view.leave(operation.slot, operation.mark, tick);
        break;
      case "props":
        this.view.patch(operation.slot, operation.patch, tick);
        break;
      case "selfProps":
        this.avatar.patch(operation.patch, tick);
        break;
      case "correct":
        this.avatar.correct(operation, tick);
        break;
      case "walls":
      case "cells":
        if (this.wallReceiver.apply(operation, config)) this.events.emit("walls", this.wallReceiver.walls);
        break;
    }
  }
}

/** @param {Operation} operation */
const isMessageOrReply = ({ op }) => op === "message" || op === "reply";

/**
 * @param {Joined} joined
 * @returns {RoomConfig}
 */
function configOf(joined) {
  const { tickRate, sendRate, precision, plane, rotation, movement, viewRadius, maxSpeed, bounds, zones, map } = joined;
  return {
    tickRate,
    sendRate,
    precision,
    plane,
    rotation,
    movement,
    viewRadius,
    maxSpeed,
    bounds,
    zones: zones ?? {},
    ...(map && { map }),
  };
}
