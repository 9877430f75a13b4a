import { VIEW } from "./stage.js";

/** @import { Entity, Room, Vec } from "/sdk/vicinity.js" */
/** @import { Figure } from "./figures.js" */
/** @import { Point } from "./paint.js" */
/** @import { Area } from "./park.js" */

/** Seconds to fade in or out. */
const FADE = 0.3;
const SPEECH_TIME = 7000;

/** Converts between the room's coordinates and the plaza's, whatever the room's plane and units. */
export class Ground {
  #room;

  /** @param {Room} room */
  constructor(room) {
    this.#room = room;
  }

  /** Room units in one plaza unit. */
  get unit() {
    return this.#room.config.viewRadius / VIEW;
  }

  /** @returns {Area | undefined} The room's bounds in plaza units, if it has any. */
  get bounds() {
    const box = this.#room.config.bounds;
    if (!box) return undefined;
    const min = this.toPlaza(box.min);
    const max = this.toPlaza(box.max);
    return { left: min.x, top: min.y, right: max.x, bottom: max.y };
  }

  /** @type {(position: Vec) => Point} */
  toPlaza(position) {
    const { centre, depth } = this.#frame;
    return { x: (position.x - centre.x) / this.unit, y: (position[depth] - centre[depth]) / this.unit };
  }

  /** @type {(at: Point) => Partial<Vec>} */
  toRoom({ x, y }) {
    const { centre, depth } = this.#frame;
    return { x: centre.x + x * this.unit, [depth]: centre[depth] + y * this.unit };
  }

  /** @type {(direction: Point) => number} */
  heading({ x, y }) {
    return this.#frame.depth === "y" ? Math.atan2(y, x) : Math.atan2(x, y);
  }

  /** @type {(heading: number) => Point} */
  facing(heading) {
    const [sin, cos] = [Math.sin(heading), Math.cos(heading)];
    return this.#frame.depth === "y" ? { x: cos, y: sin } : { x: sin, y: cos };
  }

  /** @returns {{centre: Vec, depth: "y" | "z"}} */
  get #frame() {
    return {
      centre: this.#room.props.centre ?? { x: 0, y: 0, z: 0 },
      depth: this.#room.config.plane === "xy" ? "y" : "z",
    };
  }
}

/**
 * Props come from other players, so anything but a plain colour is replaced.
 * @param {Entity | undefined} entity
 */
export function colourOf(entity) {
  const colour = entity?.props.color;
  return typeof colour === "string" && /^#?\w+$/.test(colour) && CSS.supports("color", colour) ? colour : "#b9c6d2";
}

/** A figure for each entity in view, and for a moment after it has left. */
export class Cast {
  /** @type {Map<Entity, Figure>} */
  #figures = new Map();
  #room;
  #ground;

  /**
   * @param {Room} room
   * @param {Ground} ground
   */
  constructor(room, ground) {
    this.#room = room;
    this.#ground = ground;
    this.#add(room.self);
    room.on("enter", (entity) => this.#add(entity));
  }

  /**
   * @param {Entity | undefined} speaker
   * @param {string} text
   */
  say(speaker, text) {
    const figure = speaker && this.#figures.get(speaker);
    if (figure) figure.speech = { text, until: performance.now() + SPEECH_TIME };
  }

  /**
   * @param {number} dt Seconds since the last frame.
   * @returns {Figure[]}
   */
  update(dt) {
    for (const [entity, figure] of this.#figures) {
      const { position, heading } = entity.smoothed();
      const at = this.#ground.toPlaza(position);
      const walked = Math.hypot(at.x - figure.at.x, at.y - figure.at.y);
      const here = this.#room.entity(entity.id) === entity;
      figure.presence = Math.min(1, figure.presence + (here ? dt : -dt) / FADE);
      figure.stride = walked > 0.001 ? figure.stride + walked : 0;
      Object.assign(figure, { at, facing: this.#ground.facing(heading), colour: colourOf(entity) });
      if (figure.presence < 0) this.#figures.delete(entity);
    }
    return [...this.#figures.values()];
  }

  /** @param {Entity} entity */
  #add(entity) {
    // A hidden tab draws no frames, and so would never be rid of those who left.
    if (document.hidden) {
      for (const known of this.#figures.keys()) {
        if (this.#room.entity(known.id) !== known) this.#figures.delete(known);
      }
    }
    const origin = { x: 0, y: 0 };
    const who = { name: entity.name, self: entity === this.#room.self, walker: !entity.playerId, colour: "" };
    this.#figures.set(entity, { ...who, at: origin, facing: origin, stride: 0, presence: 0 });
  }
}
