// Draws from what the server sends, so the page reads no map file.

import type { Walls } from "@vicinity-runtime/client";
import type { CourtyardRoom } from "./game";

/** The map's top left corner and size, in its pixels. */
function extentOf({ layout }: Walls) {
  const { origin, columns, rows, cellWidth, cellHeight } = layout;
  return {
    x: origin.column * cellWidth,
    y: origin.row * cellHeight,
    width: columns * cellWidth,
    height: rows * cellHeight,
  };
}

/** The point of the map that is under the pointer. */
export function pointOf(event: PointerEvent, canvas: HTMLCanvasElement, room: CourtyardRoom) {
  const { x, y } = room.walls ? extentOf(room.walls) : { x: 0, y: 0 };
  const scale = canvas.width / canvas.clientWidth;
  return { x: x + event.offsetX * scale, y: y + event.offsetY * scale };
}

export function draw(canvas: HTMLCanvasElement, room: CourtyardRoom): void {
  const pen = canvas.getContext("2d");
  const { walls } = room;
  if (!pen || !walls) return;
  const { x, y, width, height } = extentOf(walls);
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  pen.setTransform(1, 0, 0, 1, -x, -y);
  pen.fillStyle = "#cdb992";
  pen.fillRect(x, y, width, height);
  pen.fillStyle = "#9db879";
  for (const { min, max } of Object.values(room.config.zones ?? {})) {
    pen.fillRect(min.x, min.y, max.x - min.x, max.y - min.y);
  }
  drawWalls(pen, walls);
  drawPlayers(pen, room, walls.body);
}

function drawWalls(pen: CanvasRenderingContext2D, walls: Walls): void {
  const { origin, columns, rows, cellWidth, cellHeight } = walls.layout;
  pen.fillStyle = "#5c4b3d";
  for (let row = origin.row; row < origin.row + rows; row++) {
    for (let column = origin.column; column < origin.column + columns; column++) {
      if (walls.wall({ column, row })) pen.fillRect(column * cellWidth, row * cellHeight, cellWidth, cellHeight);
    }
  }
}

function drawPlayers(pen: CanvasRenderingContext2D, room: CourtyardRoom, radius: number): void {
  pen.textAlign = "center";
  pen.font = "18px system-ui, sans-serif";
  for (const entity of [...room.entities.values(), room.self]) {
    const { x, y } = entity.smoothed().position;
    pen.fillStyle = "#241f1b";
    pen.fillText(entity === room.self ? "You" : entity.name, x, y - radius - 6);
    const hue = typeof entity.props.hue === "number" ? entity.props.hue : 0;
    pen.fillStyle = `hsl(${hue} 70% 40%)`;
    pen.beginPath();
    pen.arc(x, y, radius, 0, 2 * Math.PI);
    pen.fill();
  }
}
