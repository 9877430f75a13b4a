import { Kind } from "./encode.js";
import { VicinityError } from "./errors.js";
import { completed, copyPose, fromExact, samePose, toRotation, withinBounds } from "./geometry.js";
import { REQUEST_TIMEOUT } from "./outbox.js";
import { relative } from "./placement.js";
import { placeOnDeck } from "./ride.js";
import { stopAtWalls } from "./walls-move.js";

/** @import { Offset, Relation } from "./decode.js" */
/** @import { OwnedPose } from "./encode.js" */
/** @import { Entity } from "./entity.js" */
/** @import { Seat } from "./seat.js" */
/** @import { RotationInput, Vec } from "./types.js" */

/** The poses of owned entities are repeated in reports for this many milliseconds, and then go once on the WebSocket. */
const SETTLE = 300;

/** What a player does with objects: it owns and moves them, and steps on and off their decks. */
export class Objects {
  /**
   * The entities that the player owns, and that are not attached.
   * @type {Map<number, OwnedPose>}
   */
  #owned = new Map();
  /**
   * When an owned entity last moved. It is undefined once the poses have been sent on the WebSocket.
   * @type {number | undefined}
   */
  #movedAt;
  /**
   * The entities in view that have a deck. With `mustLeave`, the player must leave the deck before it steps on again.
   * @type {Map<number, {mustLeave: boolean}>}
   */
  #decks = new Map();
  /**
   * The entities that the page has let go of, until the server has answered.
   * @type {Set<Entity<any>>}
   */
  #releasing = new Set();
  #seat;
  #now;

  /**
   * @param {Seat} seat
   * @param {() => number} now
   */
  constructor(seat, now) {
    this.#seat = seat;
    this.#now = now;
    seat.events.on("enter", (/** @type {Entity} */ { entityId }) => {
      if (seat.deckOf(entityId)) this.#decks.set(entityId, { mustLeave: false });
    });
    seat.events.on("leave", (/** @type {Entity} */ { entityId }) => {
      this.#owned.delete(entityId);
      this.#decks.delete(entityId);
      seat.relations.forget(entityId);
    });
  }

  /** @param {Entity<any>} entity */
  ownerOf(entity) {
    return this.#seat.relations.ownerOf(entity.entityId);
  }

  /** @param {Entity<any>} entity */
  isMine(entity) {
    return this.ownerOf(entity) === this.#seat.avatar.entity.playerId && !this.#releasing.has(entity);
  }

  /** @param {Entity<any>} entity */
  parentOf(entity) {
    const { avatar, config, relations } = this.#seat;
    const walksItself = entity === avatar.entity && config.movement === "client";
    return this.#seat.find(walksItself ? (avatar.ride?.parentId ?? 0) : relations.parentOf(entity.entityId));
  }

  /**
   * Takes in an entity that enters, or is stated again after a resume.
   * @param {{entityId: number, relation?: Relation}} entering
   * @param {number} tick
   * @param {() => void} [enter] Adds it to the view, unless it is the player's own.
   */
  enter({ entityId, relation }, tick, enter = () => {}) {
    const { relations } = this.#seat;
    if (!relation && !relations.has(entityId)) {
      enter();
      return;
    }
    this.#changeAndAnnounce(entityId, () => {
      relations.forget(entityId);
      const correction = this.#storeRelation(
        relation ?? { op: "relation", entityId, parentId: 0, owner: "" },
        tick,
        true,
      );
      enter();
      return correction;
    });
  }

  /**
   * @param {Relation} relation
   * @param {number} tick
   */
  applyRelation(relation, tick) {
    if (!this.#seat.find(relation.entityId)) return;
    this.#changeAndAnnounce(relation.entityId, () => this.#storeRelation(relation, tick, false));
  }

  /**
   * Follows the records of a snapshot.
   * @param {{offsets?: Offset[], tick: number}} snapshot
   */
  snapshot({ offsets = [], tick }) {
    const { relations, view, avatar } = this.#seat;
    for (const offset of offsets) {
      const { entityId } = offset;
      const known = entityId === avatar.entity.entityId || view.hadBefore(entityId, tick);
      // What this page owns changes parent only with a frame, which also says where it then is.
      if (!known || this.#owned.has(entityId)) continue;
      this.#changeAndAnnounce(entityId, () => relations.setParent(offset, tick, undefined, false));
    }
    this.#showOwned();
  }

  /**
   * Asks the server to do something with an object.
   * @param {string} name
   * @param {Entity<any>} entity
   * @param {object} [more]
   */
  async action(name, entity, more) {
    await this.#seat.action(`object.${name}`, { entity: entity.entityId, ...more });
  }

  /** @param {Entity<any>} entity */
  async release(entity) {
    this.#releasing.add(entity);
    try {
      await this.action("release", entity);
    } finally {
      this.#releasing.delete(entity);
    }
  }

  /**
   * @param {Entity<any>} entity
   * @param {Partial<Vec>} position
   * @param {RotationInput} [rotation]
   */
  move(entity, position, rotation) {
    const { config, wallReceiver } = this.#seat;
    const owned = this.#owned.get(entity.entityId);
    if (!this.isMine(entity)) {
      throw new VicinityError("not_allowed", `only the owner of entity ${entity.entityId} may move it: take it first`);
    }
    if (!owned) {
      throw new VicinityError("not_allowed", `entity ${entity.entityId} is attached, and moves with its parent`);
    }
    const from = owned.pose;
    const inside = withinBounds(completed(position, from.position), config);
    owned.pose = {
      position: wallReceiver.walls ? stopAtWalls(wallReceiver.walls, from.position, inside) : inside,
      rotation: rotation === undefined ? from.rotation : toRotation(rotation, config),
    };
    Object.assign(entity, copyPose(owned.pose));
    if (samePose(from, owned.pose)) return;
    owned.number++;
    this.#movedAt = this.#now();
  }

  /** @returns {OwnedPose[]} The poses that the page has set, to send on the WebSocket. */
  poses() {
    const moved = [...this.#owned.values()].filter(({ number }) => number > 0);
    return moved.map(({ entityId, grant, number, pose }) => ({ entityId, grant, number, pose }));
  }

  /** @returns {OwnedPose[]} The poses to repeat in a report. */
  unsettledPoses() {
    if (this.#movedAt === undefined) return [];
    if (this.#now() - this.#movedAt <= SETTLE) return this.poses();
    this.#movedAt = undefined;
    this.#seat.outbox.sendMoves();
    return [];
  }

  /**
   * Moves the player, who steps on and off decks without waiting for the server.
   * @param {Partial<Vec>} position
   * @param {RotationInput} [rotation]
   */
  walk(position, rotation) {
    const { avatar, wallReceiver } = this.#seat;
    const former = avatar.ride;
    avatar.move(position, rotation, wallReceiver.walls);
    if (former && !avatar.ride) this.#sendStep("getOff", 0, former);
    if (!avatar.ride && avatar.entity.entityId) this.#stepOnAnyDeck();
  }

  async getOff() {
    const deck = this.#decks.get(this.#seat.avatar.ride?.parentId ?? 0);
    if (deck) deck.mustLeave = true;
    await this.#seat.action("object.getOff", {});
  }

  #stepOnAnyDeck() {
    const { avatar, config, relations } = this.#seat;
    for (const [entityId, state] of this.#decks) {
      const deck = this.#seat.deckOf(entityId);
      const isHeld = relations.parentOf(entityId) === avatar.entity.entityId;
      const parent = isHeld ? undefined : relations.drawParent(entityId);
      if (!deck || !parent) continue;
      const offset = relative(parent, avatar.entity);
      const position = placeOnDeck(offset.position, deck, config);
      const steps = position && !state.mustLeave;
      state.mustLeave = position !== undefined;
      if (!steps) continue;
      avatar.stepOn(entityId, { position, rotation: offset.rotation });
      this.#sendStep("ride", entityId, undefined);
      return;
    }
  }

  /**
   * Tells the server of a step that the avatar has taken. If the server refuses, it puts the player back.
   * @param {string} name
   * @param {number} entity
   * @param {Seat["avatar"]["ride"]} former
   */
  #sendStep(name, entity, former) {
    const seat = this.#seat;
    // A command that the outbox refuses is rejected at once. The server then never learns of the step, so it is undone here.
    let sent = false;
    const reject = (/** @type {VicinityError} */ error) => {
      if (!sent) seat.avatar.ride = former;
      if (!seat.closed && !seat.lost) seat.fail(error);
    };
    // Poses that have overtaken the command may have been undone by it.
    const resolve = () => seat.avatar.reportAgain();
    seat.command(Kind.action, `object.${name}`, { entity }, { resolve, reject, timeout: REQUEST_TIMEOUT });
    sent = true;
  }

  /**
   * @param {Relation} relation
   * @param {number} tick
   * @param {boolean} atOnce
   * @returns {string | undefined} Why the server has overruled this page's pose of the entity, if it has.
   */
  #storeRelation(relation, tick, atOnce) {
    const { config, relations } = this.#seat;
    const { entityId, owned: stated } = relation;
    const known = this.#owned.get(entityId);
    const isNew = stated && stated.grant !== known?.grant;
    if (!stated) {
      this.#owned.delete(entityId);
    } else if (isNew) {
      const pose = { position: stated.position, rotation: fromExact(stated.rotation, config) };
      const fields = { entityId, grant: stated.grant, number: stated.number, pose };
      // A known object is changed in place, since Relations draws from it.
      this.#owned.set(entityId, Object.assign(known ?? {}, fields));
    } else if (known && known.number > stated.number) {
      this.#movedAt = this.#now(); // The last pose may have been lost with a connection.
    }
    relations.setOwner(entityId, relation.owner);
    relations.setParent(relation, tick, this.#owned.get(entityId), atOnce);
    return isNew && known ? stated.reason : undefined;
  }

  /**
   * Makes a change to an entity. If the entity was in view already, emits "owner", "parent" and "correctEntity" to match.
   * @param {number} entityId
   * @param {() => string | void} change Returns why this page's pose was overruled, if it was.
   */
  #changeAndAnnounce(entityId, change) {
    const { events, relations } = this.#seat;
    const entity = this.#seat.find(entityId);
    const [owner, parentId] = [relations.ownerOf(entityId), relations.parentOf(entityId)];
    const correction = change();
    this.#showOwned();
    if (!entity) return;
    if (owner !== relations.ownerOf(entityId)) events.emit("owner", entity);
    if (parentId !== relations.parentOf(entityId)) events.emit("parent", entity);
    if (correction) events.emit("correctEntity", entity, correction);
  }

  /** An owner has its own pose of an entity, and not the server's older one. */
  #showOwned() {
    for (const { entityId, pose } of this.#owned.values()) {
      const entity = this.#seat.find(entityId);
      if (entity) Object.assign(entity, copyPose(pose));
    }
  }
}
