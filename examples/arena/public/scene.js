import { write } from "./effects.js";
import { along, bearing, solid } from "./level.js";

/** @import { Effects } from "./effects.js" */
/** @import { Entity, Level, Point, Room } from "./types.js" */
/** @typedef {CanvasRenderingContext2D} Pen */

const TURN = 2 * Math.PI;
const GUARD = "#ff5470";

/** Any hue but the guards' red. */
export const playerColor = (/** @type {string} */ id) =>
  `hsl(${40 + [...id].reduce((hash, letter) => (hash * 31 + letter.charCodeAt(0)) % 251, 0)} 95% 72%)`;

export const colorOf = (/** @type {Entity} */ entity) => (entity.playerId ? playerColor(entity.playerId) : GUARD);

/** Draws a whole level to fit the canvas. Pens work in tiles. */
export class Scene {
  /** From tiles to CSS pixels. */
  view = new DOMMatrix();
  #canvas;
  #pen;
  /** The floor and walls, painted again only for another level or size. */
  #backdrop = document.createElement("canvas");
  #painted = "";

  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    this.#canvas = canvas;
    this.#pen = /** @type {Pen} */ (canvas.getContext("2d"));
  }

  /** @type {(pixel: Point) => Point} */
  toWorld(pixel) {
    const { x, y } = this.view.inverse().transformPoint(pixel);
    return { x, y };
  }

  /** @type {(room: Room, effects: Effects, aim: Point) => void} */
  draw(room, effects, aim) {
    const { level } = room.props;
    const pen = this.#pen;
    this.#fit(room.type, level);
    const tremor = () => (Math.random() - 0.5) * 14 * effects.shake;
    pen.reset();
    pen.translate(tremor(), tremor());
    pen.drawImage(this.#backdrop, 0, 0);
    this.#useTiles(pen);

    for (const entity of [...room.entities.values(), room.self]) {
      const { position, heading, props } = entity.smoothed();
      if (props.hp === 0) continue;
      pen.save();
      pen.translate(position.x, position.y);
      if (entity.kind === "portal") drawPortal(pen, room.type === "lobby" ? "ARENA" : "LOBBY");
      else if (entity.kind === "medkit") drawMedkit(pen);
      else if (entity.kind === "guard") drawGuard(pen, level, heading, Boolean(props.awake));
      else
        drawPlayer(pen, level, entity === room.self ? bearing(position, aim) : heading, entity, entity === room.self);
      drawHitPoints(pen, props.hp ?? 0, colorOf(entity));
      pen.restore();
    }
    effects.draw(pen);
  }

  /** @type {(name: string, level: Level) => void} */
  #fit(name, level) {
    const { clientWidth: width, clientHeight: height } = this.#canvas;
    const key = [name, width, height, devicePixelRatio].join();
    if (key === this.#painted || !width || !height) return;
    this.#painted = key;
    const [columns, rows] = [level.rows[0].length, level.rows.length];
    const tile = Math.min(width / columns, height / rows);
    this.view = new DOMMatrix([tile, 0, 0, tile, (width - columns * tile) / 2, (height - rows * tile) / 2]);
    for (const canvas of [this.#canvas, this.#backdrop]) {
      Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    }
    const pen = /** @type {Pen} */ (this.#backdrop.getContext("2d"));
    this.#useTiles(pen);
    drawLevel(pen, level);
  }

  /** @param {Pen} pen */
  #useTiles(pen) {
    pen.setTransform(pen.getTransform().scale(devicePixelRatio).multiply(this.view));
  }
}

/** @type {(pen: Pen, level: Level) => void} */
function drawLevel(pen, level) {
  const edges = new Path2D();
  level.rows.forEach((row, y) => {
    for (let x = 0; x < row.length; x++) {
      if (solid(level, x, y)) continue;
      pen.fillStyle = (x + y) % 2 ? "#151d38" : "#18213f";
      pen.fillRect(x, y, 1.02, 1.02);
      for (const side of [0, 1]) {
        if (solid(level, x + side * 2 - 1, y)) edges.rect(x + side, y, 0.001, 1);
        if (solid(level, x, y + side * 2 - 1)) edges.rect(x, y + side, 1, 0.001);
      }
    }
  });
  Object.assign(pen, { strokeStyle: "#5b8cff", shadowColor: "#3d6bff", shadowBlur: 16, lineWidth: 0.08 });
  pen.stroke(edges);
}

/** @type {(pen: Pen, radius: number, color: string, alpha?: number) => void} */
function disc(pen, radius, color, alpha = 1) {
  Object.assign(pen, { fillStyle: color, globalAlpha: alpha });
  pen.beginPath();
  pen.arc(0, 0, radius, 0, TURN);
  pen.fill();
  pen.globalAlpha = 1;
}

/** @type {(pen: Pen, label: string) => void} */
function drawPortal(pen, label) {
  disc(pen, 0.9, "#b46bff", 0.22);
  Object.assign(pen, { strokeStyle: "#d3a6ff", lineWidth: 0.07, lineCap: "round" });
  for (let ring = 1; ring <= 4; ring++) {
    const start = performance.now() / (120 * ring) + ring * 2;
    pen.beginPath();
    pen.arc(0, 0, ring * 0.17, start, start + 4);
    pen.stroke();
  }
  write(pen, label, 0, -1.05, 0.36, "#d3a6ff");
}

/** @param {Pen} pen */
function drawMedkit(pen) {
  disc(pen, 0.45 + 0.05 * Math.sin(performance.now() / 250), "#3ee6a0", 0.18);
  pen.fillRect(-0.25, -0.08, 0.5, 0.16);
  pen.fillRect(-0.08, -0.25, 0.16, 0.5);
}

/** @type {(pen: Pen, level: Level, heading: number, awake: boolean) => void} */
function drawGuard(pen, level, heading, awake) {
  // The glow tints the floor alone.
  pen.globalCompositeOperation = "source-atop";
  disc(pen, awake ? 0.75 : level.alert, GUARD, awake ? 0.2 : 0.05);
  pen.globalCompositeOperation = "source-over";
  pen.fillStyle = awake ? GUARD : "#8f4560";
  pen.beginPath();
  for (let corner = 0; corner < 16; corner++) {
    const angle = (corner * TURN) / 16 + (awake ? performance.now() / 150 : 0);
    const { x, y } = along({ x: 0, y: 0 }, angle, level.radius * (corner % 2 ? 0.9 : 1.25));
    pen.lineTo(x, y);
  }
  pen.fill();
  disc(pen, 0.24, "#1c0f1f");
  pen.save();
  pen.rotate(awake ? heading : 0);
  pen.fillStyle = awake ? "#ffe9a8" : "#8f4560";
  if (awake) pen.fillRect(0.02, -0.09, 0.18, 0.18);
  else pen.fillRect(-0.14, -0.025, 0.28, 0.05);
  pen.restore();
}

/** @type {(pen: Pen, level: Level, heading: number, entity: Entity, own: boolean) => void} */
function drawPlayer(pen, level, heading, entity, own) {
  const color = colorOf(entity);
  write(pen, entity.name, 0, -0.7, 0.36, own ? "#fff" : color);
  disc(pen, 0.58, color, 0.18);
  pen.save();
  pen.rotate(heading);
  pen.fillStyle = "#e8efff";
  pen.fillRect(0, -0.09, 0.68, 0.18);
  pen.restore();
  if (own) disc(pen, level.radius + 0.05, "#fff");
  disc(pen, level.radius, color);
  disc(pen, 0.17, "#0d1326");
}

/** @type {(pen: Pen, hp: number, color: string) => void} */
function drawHitPoints(pen, hp, color) {
  pen.fillStyle = color;
  for (let pip = 0; pip < hp; pip++) pen.fillRect((pip - hp / 2) * 0.22 + 0.02, 0.66, 0.18, 0.11);
}
