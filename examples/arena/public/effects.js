import { along } from "./level.js";

/** @import { Point } from "./types.js" */
/** @typedef {(pen: CanvasRenderingContext2D, age: number) => void} Painter `age` runs from 0 to 1. */

/** A hidden tab draws nothing, so the oldest effects make way. */
const MAX_EFFECTS = 200;
const JOLT_TIME = 250;

/** Short-lived decoration, which only this page knows of. */
export class Effects {
  /** @type {{start: number, duration: number, paint: Painter}[]} */
  #running = [];
  #jolted = -Infinity;

  /** @type {(from: Point, to: Point, color: string) => void} */
  beam(from, to, color) {
    this.#add(220, (pen, age) => {
      pen.beginPath();
      pen.moveTo(from.x, from.y);
      pen.lineTo(to.x, to.y);
      pen.arc(to.x, to.y, 0.08, 0, 7);
      pen.strokeStyle = color;
      pen.lineWidth = 0.2 * (1 - age);
      pen.stroke();
      pen.strokeStyle = "#fff";
      pen.lineWidth /= 3;
      pen.stroke();
    });
  }

  /** @type {(at: Point, color: string, count: number) => void} */
  burst(at, color, count) {
    const sparks = Array.from({ length: count }, () => [Math.random() * 7, 0.5 + (Math.random() * count) / 14]);
    this.#add(500, (pen, age) => {
      pen.fillStyle = color;
      for (const [angle, distance] of sparks) {
        const { x, y } = along(at, angle, distance * Math.sqrt(age));
        pen.fillRect(x - 0.07, y - 0.07, 0.14, 0.14);
      }
    });
  }

  /** @type {(at: Point, text: string) => void} */
  label(at, text) {
    this.#add(1000, (pen, age) => write(pen, text, at.x, at.y - age * 1.5, 0.8, "#ffd166"));
  }

  jolt() {
    this.#jolted = performance.now();
  }

  /** How hard the screen shakes now, from 0 to 1. */
  get shake() {
    return Math.max(0, 1 - (performance.now() - this.#jolted) / JOLT_TIME);
  }

  /** @param {CanvasRenderingContext2D} pen */
  draw(pen) {
    const now = performance.now();
    this.#running = this.#running.filter(({ start, duration }) => now < start + duration);
    for (const { start, duration, paint } of this.#running) {
      const age = (now - start) / duration;
      pen.globalAlpha = 1 - age * age;
      paint(pen, age);
    }
    pen.globalAlpha = 1;
  }

  /** @type {(duration: number, paint: Painter) => void} */
  #add(duration, paint) {
    if (this.#running.push({ start: performance.now(), duration, paint }) > MAX_EFFECTS) this.#running.shift();
  }
}

/**
 * Draws text whose size is in tiles. Browsers round tiny font sizes, so it scales a large one.
 * @type {(pen: CanvasRenderingContext2D, text: string, x: number, y: number, size: number, color: string) => void}
 */
export function write(pen, text, x, y, size, color) {
  pen.save();
  pen.translate(x, y);
  pen.scale(size / 20, size / 20);
  Object.assign(pen, { font: "bold 20px system-ui, sans-serif", textAlign: "center", fillStyle: color });
  pen.fillText(text, 0, 0, 200);
  pen.restore();
}
