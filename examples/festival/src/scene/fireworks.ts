// Fireworks from one number. Each spark's place follows from the time since fireworksAt, and so is the same for everyone.

import * as THREE from "three";
import { COLORS, type FestivalRoom } from "../festival";
import { sinceFireworks } from "../slides";
import { drawing, LIGHT, noise } from "./shapes";

const BURSTS = 36;
const SPARKS = 90;
/** In seconds. */
const BURST_GAP = 0.5;
const BURST_LIFE = 2.4;
const MAX_SPARKS = SPARKS * (Math.ceil(BURST_LIFE / BURST_GAP) + 1);

/** Directions that are spread evenly over a sphere, by turning the golden angle from each to the next. */
const DIRECTIONS = Array.from({ length: SPARKS }, (_, i) =>
  new THREE.Vector3().setFromSphericalCoords(1, Math.acos(1 - (2 * i + 1) / SPARKS), i * 2.39996),
);

function drawSpark(): THREE.Texture {
  const [texture, pen] = drawing(32, 32);
  const glow = pen.createRadialGradient(16, 16, 4, 16, 16, 16);
  glow.addColorStop(0, "#fff");
  glow.addColorStop(1, "#000");
  pen.fillStyle = glow;
  pen.fillRect(0, 0, 32, 32);
  return texture;
}

export class Fireworks extends THREE.Points {
  readonly #room: FestivalRoom;
  readonly #places = new THREE.BufferAttribute(new Float32Array(3 * MAX_SPARKS), 3);
  readonly #colors = new THREE.BufferAttribute(new Float32Array(3 * MAX_SPARKS), 3);

  constructor(room: FestivalRoom) {
    super(new THREE.BufferGeometry(), new THREE.PointsMaterial({ ...LIGHT, size: 0.75, map: drawSpark() }));
    this.#room = room;
    this.geometry.setAttribute("position", this.#places).setAttribute("color", this.#colors);
    this.frustumCulled = false;
  }

  update(): void {
    const elapsed = sinceFireworks(this.#room) / 1000;
    let count = 0;
    for (let burst = 0; burst < BURSTS; burst++) {
      const age = elapsed - burst * BURST_GAP;
      if (age < 0 || age >= BURST_LIFE) continue;
      const x = (burst % 2 ? 1 : -1) * (15 + 12 * noise(burst + 0.1));
      const y = 13 + 4 * noise(burst + 0.2) - 0.6 * age ** 2;
      const radius = 5.5 * (1 - Math.exp(-2.5 * age));
      const { r, g, b } = new THREE.Color(COLORS[burst % COLORS.length]).multiplyScalar(1.5 * (1 - age / BURST_LIFE));
      for (const direction of DIRECTIONS) {
        this.#places.setXYZ(count, x + radius * direction.x, y + radius * direction.y, -36 + radius * direction.z);
        this.#colors.setXYZ(count, r, g, b);
        count++;
      }
    }
    this.visible = count > 0;
    this.geometry.setDrawRange(0, count);
    this.#places.needsUpdate = true;
    this.#colors.needsUpdate = true;
  }
}
