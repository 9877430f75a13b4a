/** @import { Box } from "/sdk/vicinity.js" */
/** @typedef {{x: number, y: number}} Point */
/** @typedef {[x: number, y: number, width: number, height: number]} Rect */

export const WIDTH = 960;
export const HEIGHT = 600;
const WALL = 8;
const DOOR = 80;
const FOOT = 10;
const CARPETS = ["#cfdcf0", "#f2d5cf", "#d2e6cf"];

/** @type {Rect[]} */
const DESKS = [640, 790].flatMap((x) => [350, 480].map((y) => /** @type {Rect} */ ([x, y, 120, 48])));
const PLANTS = [
  [365, 44],
  [595, 44],
  [36, 280],
  [924, 280],
  [285, 565],
];
/** @type {Rect} */
const SOFA = [420, 24, 120, 44];

/** The floor plan: a meeting room for each zone of the config, and some furniture. */
export class Floor {
  #rooms;
  /** @type {Rect[]} */
  #solids;

  /** @param {Record<string, Box>} zones */
  constructor(zones) {
    this.#rooms = Object.entries(zones).map(([name, box]) => ({ name, ...meetingRoom(box) }));
    this.#solids = [...this.#rooms.flatMap(({ walls, table }) => [...walls, table]), ...DESKS, SOFA];
  }

  /** @param {Point} at */
  blocks({ x, y }) {
    return this.#solids.some(
      ([left, top, width, height]) =>
        x > left - FOOT && x < left + width + FOOT && y > top - FOOT && y < top + height + FOOT,
    );
  }

  /** @type {(pen: CanvasRenderingContext2D, zone: string) => void} */
  draw(pen, zone) {
    /** @type {(color: string, rect: Rect, radius?: number) => void} */
    const fill = (color, rect, radius = 0) => {
      pen.fillStyle = color;
      pen.beginPath();
      pen.roundRect(...rect, radius);
      pen.fill();
    };
    /** @type {(color: string, rect: Rect) => void} */
    const furniture = (color, [x, y, width, height]) => {
      fill("#0002", [x, y + 5, width, height], 8);
      fill(color, [x, y, width, height], 8);
    };

    fill("#5d5873", [0, 0, WIDTH, HEIGHT]);
    fill("#ecd9b8", [WALL, WALL, WIDTH - 2 * WALL, HEIGHT - 2 * WALL]);
    for (let y = 32; y < HEIGHT - WALL; y += 24) fill("#e0caa4", [WALL, y, WIDTH - 2 * WALL, 1.5]);
    fill("#e6a98c", [395, 90, 170, 100], 16);
    fill("#f0c4ab", [407, 102, 146, 76], 10);
    furniture("#4f8f8b", SOFA);
    for (const x of [428, 482]) fill("#6fb0ab", [x, 38, 50, 26], 6);

    this.#rooms.forEach(({ name, area, walls, table }, i) => {
      const [x, y, width, height] = table;
      fill(CARPETS[i % CARPETS.length], area);
      for (let seat = x + 14; seat < x + width - 24; seat += 44) fill("#7d7896", [seat, y - 12, 26, height + 28], 8);
      furniture("#b98a5e", table);
      for (const wall of walls) fill(name === zone ? "#6a4fd0" : "#5d5873", wall);
      Object.assign(pen, { font: "bold 13px system-ui, sans-serif", textAlign: "center", fillStyle: "#fff8ec" });
      pen.fillText(name.toUpperCase(), x + width / 2, y + height / 2 + 5, width);
    });
    for (const [x, y, width, height] of DESKS) {
      fill("#7d7896", [x + 46, y + height - 4, 28, 24], 8);
      furniture("#fbf7ef", [x, y, width, height]);
      fill("#3b3750", [x + 36, y + 6, 48, 18], 3);
      fill("#9fd3f5", [x + 39, y + 9, 42, 12], 1);
      fill("#cfc9d9", [x + 42, y + 31, 36, 9], 2);
      fill("#e8604c", [x + 98, y + 26, 10, 10], 5);
    }
    for (const [x, y] of PLANTS) {
      fill("#b9704f", [x - 10, y, 20, 18], 4);
      fill("#3f9460", [x - 17, y - 20, 34, 26], 13);
      fill("#62b57c", [x - 10, y - 26, 20, 20], 10);
    }
  }
}

/**
 * @param {Box} box
 * @returns {{area: Rect, walls: Rect[], table: Rect}}
 */
function meetingRoom({ min, max }) {
  const [width, height] = [max.x - min.x, max.y - min.y];
  const [left, top] = [min.x - WALL, min.y - WALL];
  const [front, back] = min.y < HEIGHT / 2 ? [max.y, top] : [top, max.y];
  const beside = (width - DOOR) / 2 + WALL;
  return {
    area: [min.x, min.y, width, height],
    table: [min.x + 66, min.y + height / 2 - 22, width - 132, 48],
    walls: [
      [left, top, WALL, height + 2 * WALL],
      [max.x, top, WALL, height + 2 * WALL],
      [min.x, back, width, WALL],
      [left, front, beside, WALL],
      [left + beside + DOOR, front, beside, WALL],
    ],
  };
}
