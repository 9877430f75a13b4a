import { letPagesAssign } from "./additions.js";
import { headingOf } from "./geometry.js";

/** @import { Objects } from "./objects.js" */
/** @import { Track } from "./track.js" */
/** @import { Drawn, Patch, Pose, Props, RoomConfig, Rotation, RotationInput, Vec } from "./types.js" */

/**
 * A player's avatar, an object, or something that game code spawned.
 * @template [P=Props]
 */
export class Entity {
  /** The server's number for it: `Entity.ID` in Go. */
  entityId = 0;
  /** Empty unless it is a player's. */
  playerId = "";
  kind = "";
  name = "";
  /**
   * The newest known.
   * @type {Vec}
   */
  position = { x: 0, y: 0, z: 0 };
  /** @type {Rotation} */
  rotation = { x: 0, y: 0, z: 0 };
  /** Replaced by a new object whenever they change. */
  props = /** @type {P} */ ({});
  #source;

  /**
   * Entities come from the room. `plainTrack` returns the entity's track, unless the entity rides, carries or is owned.
   * @param {{plane: () => RoomConfig["plane"], objects: Objects, draw: () => Pose & {props: P},
   *   plainTrack?: () => Track | undefined}} source
   */
  constructor(source) {
    this.#source = source;
  }

  /** Keeps Vue from wrapping this object in a proxy, which could not reach the private fields. */
  get [Symbol.toStringTag]() {
    return "VicinityEntity";
  }

  /**
   * Its key in `room.entities`: the player's id if it has one, else `entityId`.
   * @returns {string | number}
   */
  get id() {
    return this.playerId || this.entityId;
  }

  /** The angle of `rotation` about the up axis, in radians. */
  get heading() {
    return headingOf(this.rotation, this.#source.plane());
  }

  /**
   * The pose to draw now, with the props that go with it.
   * @returns {Drawn<P>}
   */
  smoothed() {
    const { position, rotation, props } = this.#source.draw();
    return { position, rotation, heading: headingOf(rotation, this.#source.plane()), props };
  }

  /**
   * Like `smoothed`, but writes the pose into your own objects, such as `mesh.position` and `mesh.quaternion`.
   * For most entities it allocates nothing, so use it when you draw hundreds.
   * @param {Vec} position
   * @param {Rotation} [rotation] It gets a `w` too if the room type has `rotation: quaternion`.
   */
  smoothInto(position, rotation) {
    const track = this.#source.plainTrack?.();
    if (track) {
      track.drawInto(position, rotation);
      return;
    }
    const drawn = this.#source.draw();
    Object.assign(position, drawn.position);
    if (rotation) Object.assign(rotation, drawn.rotation);
  }

  /** The id of the player who has taken this entity, or "". */
  get owner() {
    return this.#source.objects.ownerOf(this);
  }

  /** Whether this player owns the entity. It is false from the moment that you call `release`. */
  get mine() {
    return this.#source.objects.isMine(this);
  }

  /**
   * The entity that this one rides or is held by. It is undefined if there is none, or if that is out of view.
   * @returns {Entity<P> | undefined}
   */
  get parent() {
    return /** @type {Entity<any> | undefined} */ (this.#source.objects.parentOf(this));
  }

  /**
   * Makes this player the owner of an object, if the room type's `objects` setting allows that.
   * It rejects with "taken" if another player was first.
   * @returns {Promise<void>}
   */
  take() {
    return this.#source.objects.action("take", this);
  }

  /**
   * Sets the pose of an entity that this player owns, as `room.move` sets the player's.
   * It throws unless the entity is `mine` and has no `parent`.
   * @param {Partial<Vec>} position
   * @param {RotationInput} [rotation]
   */
  move(position, rotation) {
    this.#source.objects.move(this, position, rotation);
  }

  /**
   * Gives up an entity that this player owns. The entity stays where it was last moved to.
   * @returns {Promise<void>}
   */
  release() {
    return this.#source.objects.release(this);
  }

  /**
   * Changes props of an entity that this player owns. A value of null deletes that prop.
   * @param {Patch<P>} patch
   * @returns {Promise<void>}
   */
  setProps(patch) {
    return this.#source.objects.action("props", this, { props: patch });
  }

  /**
   * Removes an object from the room, if this player spawned it or the room type's `objects` setting allows that.
   * @returns {Promise<void>}
   */
  remove() {
    return this.#source.objects.action("remove", this);
  }

  /**
   * Puts the player on one of this object's free seats, or at the nearest place on its deck. `room.getOff` undoes it.
   * @returns {Promise<void>}
   */
  ride() {
    return this.#source.objects.action("ride", this);
  }
}

letPagesAssign(Entity, ["owner", "mine", "parent"]);
