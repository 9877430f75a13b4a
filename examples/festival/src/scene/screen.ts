// The shared screen. It is drawn from the room's props and clock alone, so a late joiner sees what everyone does.

import * as THREE from "three";
import { type FestivalRoom, zoneBox } from "../festival";
import { COUNTDOWN, SLIDES, sinceFireworks, slideIndex } from "../slides";
import { drawing } from "./shapes";

const [WIDTH, HEIGHT] = [768, 432];

export class Screen extends THREE.Mesh {
  readonly #room: FestivalRoom;
  readonly #canvas: HTMLCanvasElement;
  readonly #texture: THREE.CanvasTexture;
  readonly #pen: CanvasRenderingContext2D;
  #shown = "";

  /** What the screen says also becomes the label of the page's canvas, for those who cannot see it. */
  constructor(room: FestivalRoom, canvas: HTMLCanvasElement) {
    const [map, pen] = drawing(WIDTH, HEIGHT);
    super(new THREE.PlaneGeometry(14, (14 * HEIGHT) / WIDTH), new THREE.MeshBasicMaterial({ map }));
    this.#room = room;
    this.#canvas = canvas;
    this.#texture = map;
    this.#pen = pen;
    const { min, max } = zoneBox(room, "stage");
    this.position.set((min.x + max.x) / 2, 7.9, min.z + 0.1);
  }

  update(): void {
    const room = this.#room;
    const left = -sinceFireworks(room);
    const seconds = Math.ceil(Math.min(left, COUNTDOWN) / 1000);
    const countdown = { title: String(seconds), text: "Fireworks!", color: "#2a1661" };
    const slide = left > 0 ? countdown : SLIDES[slideIndex(room)];
    if (slide.title !== this.#shown) this.#show(slide);
  }

  #show({ title, text, color }: (typeof SLIDES)[number]): void {
    const pen = this.#pen;
    pen.fillStyle = color;
    pen.fillRect(0, 0, WIDTH, HEIGHT);
    pen.strokeStyle = "#ffffff22";
    pen.lineWidth = 18;
    for (let radius = 250; radius < WIDTH; radius += 60) {
      pen.beginPath();
      pen.arc(WIDTH / 2, HEIGHT / 2, radius, 0, 2 * Math.PI);
      pen.stroke();
    }
    pen.fillStyle = "#fff";
    pen.font = `900 ${title.length > 1 ? 116 : 230}px system-ui, sans-serif`;
    pen.fillText(title, WIDTH / 2, 175, WIDTH - 70);
    pen.font = "bold 42px system-ui, sans-serif";
    pen.fillText(text, WIDTH / 2, 305, WIDTH - 70);

    this.#texture.needsUpdate = true;
    this.#shown = title;
    this.#canvas.setAttribute("aria-label", `The festival. Its screen says: ${title}. ${text}`);
  }
}
