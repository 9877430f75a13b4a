import { distance, samePose, withinBounds } from "./geometry.js";
import { compose, relative } from "./placement.js";

/** @import { Box, Pose, RoomConfig, Vec } from "./types.js" */

/** A step that is shorter than this is a rounding error. */
const ROUNDING = 1e-9;

/**
 * The player's place on the entity that it rides, its parent. The page works with poses in the world, and the server
 * with poses relative to the parent, so this converts between the two.
 */
export class Ride {
  /**
   * The pose in the world that the page was last shown, and the parent's at that time. The page's next move
   * is measured from there, so that the parent's own movement since then does not count as a step.
   * @type {{world: Pose, parent: Pose} | undefined}
   */
  #shown;

  /**
   * @param {number} parentId
   * @param {boolean} walks Whether the player may move about the parent's deck. Otherwise it may only turn.
   * @param {Pose} offset
   */
  constructor(parentId, walks, offset) {
    this.parentId = parentId;
    this.walks = walks;
    this.offset = offset;
  }

  /**
   * @param {Pose} parent
   * @returns {Pose} Where the player is in the world.
   */
  standOn(parent) {
    this.#shown = { world: compose(parent, this.offset), parent };
    return this.#shown.world;
  }

  /**
   * @param {Pose} wanted In the world.
   * @param {Box | undefined} deck
   * @param {RoomConfig} config
   * @returns {"moved" | "still" | "off"} With "off", the pose is beyond the deck, and has not been taken.
   */
  step(wanted, deck, config) {
    if (!this.#shown) return "still";
    const { world, parent } = this.#shown;
    const asked = relative(parent, wanted);
    const walked = deck && this.walks && !(distance(wanted.position, world.position) < ROUNDING);
    const position = walked ? placeOnDeck(asked.position, deck, config) : this.offset.position;
    if (!position) return "off";
    const turned = !samePose({ ...world, rotation: wanted.rotation }, world);
    const former = this.offset;
    this.offset = { position, rotation: turned ? asked.rotation : former.rotation };
    return samePose(former, this.offset) ? "still" : "moved";
  }
}

/**
 * @param {Vec} offset
 * @param {Box} deck
 * @param {RoomConfig} config
 * @returns {Vec | undefined} The nearest place on the deck, unless the offset is further off it than rounding explains.
 */
export function placeOnDeck(offset, deck, { plane, precision }) {
  const place = withinBounds(offset, { bounds: deck, plane });
  return distance(place, offset) <= precision ? place : undefined;
}
