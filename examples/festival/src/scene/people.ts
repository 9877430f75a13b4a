// Draws the player, and everyone else as one instanced mesh: those in view, and the crowd beyond them.

import * as THREE from "three";
import { beatAt, type FestivalEntity, type FestivalRoom, hasRole } from "../festival";
import { block, LIT, merge, noise, PALETTE, paint } from "./shapes";

/** The room type's max_players. */
const CAPACITY = 5000;
const PERFORMER_SIZE = 1.6;

export const sizeOf = (entity: FestivalEntity) => (hasRole(entity, "performer") ? PERFORMER_SIZE : 1);

/** Takes an outfit as the server does for the crowd, so that nobody changes colour on coming near. */
function colorOf(outfit: unknown): THREE.Color {
  const isByte = typeof outfit === "number" && Number.isInteger(outfit) && outfit >= 0 && outfit <= 255;
  return PALETTE[isByte ? outfit % PALETTE.length : 0];
}

/** A figure of few triangles, which faces -z. It is in greys, which the outfit's colour tints. */
function buildFigure(): THREE.BufferGeometry {
  const arms = [-1, 1].map((side) => {
    const arm = new THREE.CylinderGeometry(0.09, 0.06, 0.65, 3, 1, true).rotateZ(-0.5 * side);
    return paint(arm, "#e8e8e8", 0.38 * side, 1.12, 0);
  });
  return merge([
    paint(new THREE.CylinderGeometry(0.2, 0.33, 1, 7, 1, true), "#e0e0e0", 0, 0.5, 0),
    paint(new THREE.SphereGeometry(0.3, 8, 5), "#ffffff", 0, 1.24, 0),
    block("#101018", [0.46, 0.13, 0.14], [0, 1.21, -0.23]),
    ...arms,
  ]);
}

export class People extends THREE.Group {
  readonly #room: FestivalRoom;
  readonly #others: THREE.InstancedMesh;
  readonly #self: THREE.Mesh<THREE.BufferGeometry, THREE.MeshLambertMaterial>;
  readonly #ring: THREE.Mesh;
  /** Each of the others is posed here, and its matrix copied. */
  readonly #model = new THREE.Object3D();

  constructor(room: FestivalRoom) {
    super();
    this.#room = room;
    const figure = buildFigure();
    this.#others = new THREE.InstancedMesh(figure, LIT.clone(), CAPACITY);
    this.#others.setColorAt(0, PALETTE[0]);
    this.#others.frustumCulled = false;

    // The player is drawn last, after a white shape that shows only where something is in front of it.
    // Both count as transparent only so that they come after the name tags.
    const onlyWhereHidden = { depthFunc: THREE.GreaterDepth, depthWrite: false, transparent: true };
    const outline = new THREE.Mesh(figure, new THREE.MeshBasicMaterial(onlyWhereHidden));
    this.#self = new THREE.Mesh(figure, LIT.clone()).add(outline);
    this.#self.material.transparent = true;
    outline.renderOrder = 1;
    this.#self.renderOrder = 2;
    const ring = new THREE.RingGeometry(0.55, 0.68, 24).rotateX(-Math.PI / 2).translate(0, 0.08, 0);
    this.#ring = new THREE.Mesh(ring, new THREE.MeshBasicMaterial());
    this.add(this.#others, this.#self, this.#ring);
  }

  update(): void {
    const room = this.#room;
    const beat = beatAt(room.time);
    poseEntity(this.#self, room.self, beat);
    this.#self.material.color.copy(colorOf(room.self.props.outfit));
    room.self.smoothInto(this.#ring.position);

    const [others, model] = [this.#others, this.#model];
    others.count = 0;
    for (const entity of room.entities.values()) {
      if (!entity.playerId) continue;
      poseEntity(model, entity, beat);
      this.#addModel(entity.props.outfit);
    }

    const { count, appearances, slots } = room.crowd;
    const places = room.crowd.smoothed();
    model.scale.setScalar(1);
    for (let i = 0; i < count; i++) {
      model.position.fromArray(places, 3 * i);
      model.rotation.set(0, 0, 0);
      bounce(model, beat, 0.3 * noise(slots[i]));
      this.#addModel(appearances[i]);
    }
    others.instanceMatrix.needsUpdate = true;
    if (others.instanceColor) others.instanceColor.needsUpdate = true;
  }

  #addModel(outfit: unknown): void {
    const others = this.#others;
    if (others.count === CAPACITY) return;
    this.#model.updateMatrix();
    others.setMatrixAt(others.count, this.#model.matrix);
    others.setColorAt(others.count, colorOf(outfit));
    others.count++;
  }
}

function poseEntity(figure: THREE.Object3D, entity: FestivalEntity, beat: number): void {
  const { position, heading, props } = entity.smoothed();
  figure.position.copy(position);
  figure.rotation.set(0, heading, 0, "YXZ");
  figure.scale.setScalar(sizeOf(entity));
  bounce(figure, beat, props.dancing ? 0.6 : 0.08);
}

/** Makes a figure hop on each beat, and sway from one to the next. */
function bounce(figure: THREE.Object3D, beat: number, height: number): void {
  figure.position.y += height * Math.abs(Math.sin(Math.PI * beat));
  figure.rotation.z = 0.5 * height * Math.cos(Math.PI * beat);
}
