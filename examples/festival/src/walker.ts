// Walks the player, by keys or towards a finger.

import { Object3D, Vector3 } from "three";
import { type FestivalRoom, groundHeight, mayEnter, STAGE_HEIGHT, zoneAt } from "./festival";
import { isTyping } from "./panel/dom";
import type { View } from "./scene/view";

/** In metres a second. Walking is a little under the room's max_speed. */
const WALK_SPEED = 6;
const FALL_SPEED = 12;
/** How near the player comes to a zone that is closed to it. */
const BODY_RADIUS = 0.4;
const LONGEST_PIECE = 0.2;

/** The headings that face the audience. */
const FROM_STAGE = Math.PI;
const FROM_LIFT = -0.65 * Math.PI;

const KEYS = {
  left: ["ArrowLeft", "KeyA"],
  right: ["ArrowRight", "KeyD"],
  forward: ["ArrowUp", "KeyW"],
  back: ["ArrowDown", "KeyS"],
};

export class Walker {
  readonly #room: FestivalRoom;
  readonly #view: View;
  readonly #held = new Set<string>();
  /** The keys that went down since the last frame. On a slow device, they may be up again by the next. */
  readonly #justPressed = new Set<string>();
  #pointer: PointerEvent | undefined;
  #goal: Vector3 | undefined;

  constructor(room: FestivalRoom, view: View) {
    this.#room = room;
    this.#view = view;

    addEventListener("keydown", (event) => {
      if (isTyping(event) || event.repeat || event.ctrlKey || event.metaKey) return;
      this.#held.add(event.code);
      this.#justPressed.add(event.code);
    });
    addEventListener("keyup", (event) => this.#held.delete(event.code));
    addEventListener("blur", () => this.#held.clear());

    const { canvas } = view;
    canvas.onpointerdown = (event) => {
      canvas.setPointerCapture(event.pointerId);
      this.#pointer = event;
      this.#goal = view.pointedAt(event, room.self.position.y);
    };
    canvas.onpointermove = (event) => {
      if (this.#pointer) this.#pointer = event;
    };
    canvas.onlostpointercapture = () => {
      this.#pointer = undefined;
    };
  }

  update(seconds: number): void {
    const room = this.#room;
    // Each step starts from where the player is drawn, since the lift may have carried it.
    const { position } = room.self.smoothed();
    const step = this.#step(position, WALK_SPEED * seconds);

    // Trying each axis by itself makes the player slide along a barrier, and short pieces bring it close at any frame rate.
    let { x, z } = position;
    const pieces = Math.ceil(step.length() / LONGEST_PIECE);
    for (let piece = 0; piece < pieces; piece++) {
      if (this.#isOpen(x + step.x / pieces, z)) x += step.x / pieces;
      if (this.#isOpen(x, z + step.z / pieces)) z += step.z / pieces;
    }
    if (x === position.x && z === position.z) this.#goal = undefined;

    const lift = room.self.parent;
    const ground = groundHeight(room, { x, z });
    const y = lift ? lift.smoothed().position.y : Math.max(ground, position.y - FALL_SPEED * seconds);
    const heading = step.lengthSq() > 0 ? Math.atan2(-step.x, -step.z) : undefined;
    room.move({ x, y, z }, heading);

    if (ground === STAGE_HEIGHT) this.#face(FROM_STAGE);
    else if (lift && y > STAGE_HEIGHT) this.#face(FROM_LIFT);
    else if (y === 0) this.#face(0);
  }

  /** Turns the player and the camera. The player also stops, since "forward" now leads somewhere else. */
  #face(heading: number): void {
    if (this.#view.heading === heading) return;
    this.#view.heading = heading;
    this.#room.move({}, heading);
    this.#held.clear();
    this.#pointer = undefined;
    this.#goal = undefined;
  }

  /** Returns the step that the player asks for, which is no longer than the stride. */
  #step(from: { x: number; y: number; z: number }, stride: number): Vector3 {
    const pressed = (codes: string[]) =>
      Number(codes.some((code) => this.#held.has(code) || this.#justPressed.has(code)));
    const byKeys = new Vector3(pressed(KEYS.right) - pressed(KEYS.left), 0, pressed(KEYS.back) - pressed(KEYS.forward));
    this.#justPressed.clear();
    if (byKeys.lengthSq() > 0) {
      this.#goal = undefined;
      return byKeys.setLength(stride).applyAxisAngle(Object3D.DEFAULT_UP, this.#view.heading);
    }
    if (this.#pointer) this.#goal = this.#view.pointedAt(this.#pointer, from.y);
    if (!this.#goal) return new Vector3();
    const way = this.#goal.clone().sub(from).setY(0);
    if (way.length() <= stride) this.#goal = undefined;
    return way.clampLength(0, stride);
  }

  #isOpen(x: number, z: number): boolean {
    const room = this.#room;
    const zone = zoneAt(room, { x, z }, BODY_RADIUS);
    // A player whom the server has put at the very edge must be able to walk away.
    return !zone || mayEnter(room.self, zone) || zoneAt(room, room.self.position, BODY_RADIUS) === zone;
  }
}
