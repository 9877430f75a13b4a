import { Entity } from "./entity.js";
import { difference, patched } from "./props.js";
import { applyRecord, dequantise, ORIGIN } from "./record.js";
import { Track } from "./track.js";

/** @import { Clock } from "./clock.js" */
/** @import { Mark } from "./crowd-packet.js" */
/** @import { CrowdTable } from "./crowd-table.js" */
/** @import { Enter, Operation, Snapshot } from "./decode.js" */
/** @import { Emitter } from "./emitter.js" */
/** @import { Objects } from "./objects.js" */
/** @import { Relations } from "./relations.js" */
/** @import { Quantised } from "./record.js" */
/** @import { Props, RoomConfig } from "./types.js" */

/** @typedef {{entity: Entity, slot: number, entered: number, held: Quantised, track: Track, crowdSlot?: number}} Tracked */

/** The entities that the player sees. Every enter that it announces is followed by one leave. */
export class View {
  /** @type {Map<string | number, Entity<any>>} */
  entities = new Map();
  /** @type {Map<number, Tracked>} */
  #bySlot = new Map();
  /** @type {Map<number, Tracked>} */
  #byEntityId = new Map();
  /** The tick of the last snapshot that held nothing back. */
  #completeAt = 0;
  #events;
  #crowd;
  #relations;
  #objects;

  /**
   * @param {Emitter} events
   * @param {CrowdTable} crowd
   * @param {Relations} relations
   * @param {Objects} objects
   */
  constructor(events, crowd, relations, objects) {
    this.#events = events;
    this.#crowd = crowd;
    this.#relations = relations;
    this.#objects = objects;
  }

  /**
   * Starts an attachment. Entities that its first view mentions keep their objects, and the rest leave.
   * @param {Operation[]} kept
   */
  restart(kept) {
    const staying = new Set(kept.map((operation) => operation.op === "enter" && operation.entityId));
    const moreToCome = kept.some(({ op }) => op === "viewPartial");
    this.#bySlot.clear();
    this.#completeAt = 0;
    for (const [entityId, tracked] of this.#byEntityId) {
      tracked.crowdSlot = undefined;
      if (!staying.has(entityId) && !moreToCome) this.#remove(tracked);
    }
  }

  /** Ends a first view that came in pieces. The entities that it has not mentioned leave. */
  filled() {
    for (const tracked of this.#byEntityId.values()) {
      if (this.#bySlot.get(tracked.slot) !== tracked) this.#remove(tracked);
    }
  }

  /** @param {number} entityId */
  find(entityId) {
    return this.#byEntityId.get(entityId)?.entity;
  }

  /**
   * @param {number} entityId
   * @param {number} tick
   * @returns {boolean} Whether it is in view, and entered before that tick.
   */
  hadBefore(entityId, tick) {
    return (this.#byEntityId.get(entityId)?.entered ?? tick) < tick;
  }

  /**
   * @param {Enter} enter
   * @param {number} tick
   * @param {Clock} clock
   * @param {RoomConfig} config
   */
  enter({ slot, entityId, kind, playerId, name, record, props, mark }, tick, clock, config) {
    const held = applyRecord(ORIGIN, record);
    const pose = dequantise(held, config);
    const track = new Track(clock, tick, pose, props);
    const inCrowd = mark && this.#crowd.enterView(mark);
    if (inCrowd) track.comeFrom(inCrowd, this.#crowd.period);
    const state = { slot, entered: tick, held, track, crowdSlot: mark?.slot };
    const known = this.#byEntityId.get(entityId);
    if (known) {
      const patch = difference(known.entity.props, props);
      this.#vacate(known);
      this.#bySlot.set(slot, Object.assign(known, state));
      Object.assign(known.entity, pose, { props });
      if (patch) this.#events.emit("props", known.entity, patch);
      return;
    }
    // A player who logs in again has a new entity, which may enter before the old one leaves.
    const former = this.entities.get(playerId);
    if (former) this.#dismiss(this.#byEntityId.get(former.entityId), undefined, tick);
    /** @type {Tracked} */
    const tracked = {
      ...state,
      entity: new Entity({
        plane: () => config.plane,
        objects: this.#objects,
        draw: () => this.#relations.draw(entityId, tracked.track),
        plainTrack: () => (this.#relations.has(entityId) ? undefined : tracked.track),
      }),
    };
    const entity = Object.assign(tracked.entity, { entityId, kind, playerId, name, props }, pose);
    this.#bySlot.set(slot, tracked);
    this.#byEntityId.set(entityId, tracked);
    this.entities.set(entity.id, entity);
    this.#events.emit("enter", entity);
  }

  /**
   * @param {number} slot
   * @param {Mark | undefined} mark
   * @param {number} tick
   */
  leave(slot, mark, tick) {
    this.#dismiss(this.#bySlot.get(slot), mark, tick);
  }

  /**
   * @param {number} slot
   * @param {Props} patch
   * @param {number} tick
   */
  patch(slot, patch, tick) {
    const tracked = this.#bySlot.get(slot);
    if (!tracked) return;
    tracked.entity.props = patched(tracked.entity.props, patch);
    tracked.track.addProps(tick, tracked.entity.props);
    this.#events.emit("props", tracked.entity, patch);
  }

  /**
   * @param {Snapshot} snapshot
   * @param {RoomConfig} config
   */
  move({ tick, records, complete }, config) {
    for (const { slot, record } of records) {
      const tracked = this.#bySlot.get(slot);
      if (!tracked || tracked.entered >= tick) continue;
      const held = applyRecord(tracked.held, record);
      const pose = dequantise(held, config);
      tracked.track.addPose(tick, pose, held.teleports !== tracked.held.teleports, this.#completeAt);
      tracked.held = held;
      Object.assign(tracked.entity, pose);
    }
    if (complete) this.#completeAt = tick;
  }

  /**
   * Removes an entity from the view. With a mark it goes on in the crowd.
   * @param {Tracked | undefined} tracked
   * @param {Mark | undefined} mark
   * @param {number} tick
   */
  #dismiss(tracked, mark, tick) {
    if (tracked?.crowdSlot !== undefined) {
      if (mark) this.#crowd.leaveView(mark, tick, tracked.track.draw().position, tracked.entity.position);
      else this.#crowd.leaveSight(tracked.crowdSlot, tick);
    }
    this.#remove(tracked);
  }

  /** @param {Tracked | undefined} tracked */
  #remove(tracked) {
    if (!tracked) return;
    this.#vacate(tracked);
    this.#byEntityId.delete(tracked.entity.entityId);
    this.entities.delete(tracked.entity.id);
    this.#events.emit("leave", tracked.entity);
  }

  /** @param {Tracked} tracked */
  #vacate(tracked) {
    if (this.#bySlot.get(tracked.slot) === tracked) this.#bySlot.delete(tracked.slot);
  }
}
