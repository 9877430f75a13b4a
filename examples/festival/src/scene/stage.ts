// The stage, and a light show that needs no messages: every page works it out from room.time.

import * as THREE from "three";
import { beatAt, COLORS, type FestivalRoom, STAGE_HEIGHT, STEPS_DEPTH, zoneBox } from "../festival";
import { block, GLOWING, LIGHT, LIT, merge, noise, PALETTE, paint } from "./shapes";

const TRUSS_HEIGHT = 12.5;
const BEAMS = 6;
const BEAM_LENGTH = 13;
const BARS = 8;

export class Stage extends THREE.Group {
  readonly #room: FestivalRoom;
  readonly #beams: THREE.Mesh<THREE.BufferGeometry, THREE.MeshBasicMaterial>[] = [];
  readonly #bars: THREE.Mesh<THREE.BufferGeometry, THREE.MeshBasicMaterial>[] = [];

  /** The group's origin is on the ground, in the middle of the zone's back edge. */
  constructor(room: FestivalRoom) {
    super();
    this.#room = room;
    const { min, max } = zoneBox(room, "stage");
    const [width, depth] = [max.x - min.x, max.z - min.z];
    this.position.set(min.x + width / 2, 0, min.z);
    this.add(...buildFrame(width, depth));

    const fade = ({ y }: THREE.Vector3) => new THREE.Color().setScalar(0.3 * (0.5 + y / BEAM_LENGTH) ** 2);
    const cone = paint(new THREE.ConeGeometry(1.5, BEAM_LENGTH, 10, 3, true), fade, 0, -BEAM_LENGTH / 2, 0);
    for (let i = 0; i < BEAMS; i++) {
      const beam = new THREE.Mesh(cone, new THREE.MeshBasicMaterial(LIGHT));
      beam.position.set((i / (BEAMS - 1) - 0.5) * (width - 3), TRUSS_HEIGHT, depth / 2);
      this.#beams.push(beam);
    }

    const column = new THREE.PlaneGeometry(0.5, 1).translate(0, 0.5, 0);
    for (let i = 0; i < BARS; i++) {
      const bar = new THREE.Mesh(column, new THREE.MeshBasicMaterial());
      bar.position.set((i % 2 ? 1 : -1) * (7.8 + 0.7 * Math.floor(i / 2)), STAGE_HEIGHT + 2.6, 0.1);
      this.#bars.push(bar);
    }
    this.add(...this.#beams, ...this.#bars);
  }

  update(): void {
    const beat = beatAt(this.#room.time);
    const count = Math.floor(beat);
    const pulse = 1 - (beat - count);
    this.#beams.forEach((beam, i) => {
      const sweep = (beat * Math.PI) / 4;
      beam.rotation.set(-0.45 + 0.3 * Math.cos(sweep / 2 + i), 0, 0.5 * Math.sin(sweep + i * 1.1));
      beam.material.color.copy(PALETTE[(Math.floor(count / 4) + i) % PALETTE.length]);
    });
    this.#bars.forEach((bar, i) => {
      const pair = Math.floor(i / 2);
      bar.scale.y = 2 + 6 * (0.4 + 0.6 * pulse) * noise((count % 64) + pair / BARS);
      bar.material.color.copy(PALETTE[pair]);
    });
  }
}

function buildFrame(width: number, depth: number): THREE.Mesh[] {
  // A plane has one side, so the performer's camera sees through the backdrop from behind.
  const lit = [paint(new THREE.PlaneGeometry(width, TRUSS_HEIGHT), "#1a1238", 0, TRUSS_HEIGHT / 2, -0.1)];
  const glowing = [];

  const steps = 3;
  for (let step = 1; step <= steps; step++) {
    const inset = (STEPS_DEPTH * (step - 0.5)) / steps;
    const top = (STAGE_HEIGHT * step) / steps;
    lit.push(block("#3a2b73", [width - 2 * inset, top, depth - inset], [0, 0, (depth - inset) / 2]));
    glowing.push(block(COLORS[step % 2], [width - 2 * inset, 0.06, 0.06], [0, top - 0.05, depth - inset]));
  }

  lit.push(block("#6f66a3", [width + 0.6, 0.6, 0.6], [0, TRUSS_HEIGHT, depth / 2]));
  glowing.push(block(COLORS[0], [width + 0.6, 0.12, 0.1], [0, TRUSS_HEIGHT + 0.24, depth / 2 + 0.3]));
  for (const side of [-1, 1]) {
    lit.push(block("#6f66a3", [0.6, TRUSS_HEIGHT, 0.6], [(side * width) / 2, 0, depth / 2]));
    lit.push(block("#6f66a3", [0.4, 0.4, depth / 2], [(side * width) / 2, TRUSS_HEIGHT, depth / 4]));
    glowing.push(block(COLORS[1], [0.12, TRUSS_HEIGHT, 0.1], [(side * width) / 2, 0, depth / 2 + 0.3]));

    const [x, z] = [side * (width / 2 - 2.6), depth - 3.4];
    lit.push(block("#120c28", [1.7, 3.2, 1.2], [x, STAGE_HEIGHT, z]));
    for (const height of [0.85, 2.3]) {
      glowing.push(paint(new THREE.RingGeometry(0.42, 0.56, 14), COLORS[5], x, STAGE_HEIGHT + height, z + 0.62));
    }
  }
  return [new THREE.Mesh(merge(lit), LIT), new THREE.Mesh(merge(glowing), GLOWING)];
}
