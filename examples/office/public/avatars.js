/** Colours for the letters of a sprite: hair, skin, top. `long` hair reaches the shoulders. */
export const AVATARS = [
  { h: "#4a2f23", s: "#f3c9a5", t: "#e8604c", long: false },
  { h: "#1f1a24", s: "#9c6644", t: "#f2b33d", long: true },
  { h: "#e3b04b", s: "#fbd9bd", t: "#3d9be9", long: true },
  { h: "#1f1a24", s: "#70452c", t: "#3dbb7e", long: false },
  { h: "#c4532d", s: "#f6cfb0", t: "#7a5fe0", long: true },
  { h: "#b9bcc7", s: "#d9a377", t: "#35506e", long: false },
];

/** "l" is long hair, "e" an eye, and "1" and "2" are the feet, which take turns to lift. */
const SPRITE = [
  "  hhhhhh  ",
  " hhhhhhhh ",
  " hhsssshh ",
  " hsessesh ",
  " lssssssl ",
  " llssssll ",
  " lttttttl ",
  " tttttttt ",
  " stttttts ",
  "  pppppp  ",
  "  pp  pp  ",
  "  11  22  ",
];
const DOT = 4;

/**
 * Draws an avatar that stands at x, y. Props come from other players' pages, so `avatar` may be anything.
 * @type {(pen: CanvasRenderingContext2D, avatar: unknown, x: number, y: number, stride?: number) => void}
 */
export function drawAvatar(pen, avatar, x, y, stride = 0) {
  const look = (typeof avatar === "number" && AVATARS[avatar]) || AVATARS[0];
  /** @type {Record<string, string | boolean>} */
  const colors = { ...look, l: look.long && look.h, e: "#2a2430", p: "#45405a", 1: "#2a2430", 2: "#2a2430" };
  pen.fillStyle = "#0002";
  pen.beginPath();
  pen.ellipse(x, y, 17, 6, 0, 0, 7);
  pen.fill();
  // Whole device pixels leave no seams between the dots.
  const { a: scale, e: left, f: top } = pen.getTransform();
  const across = (/** @type {number} */ column) => Math.round(left + (x + (column - 5) * DOT) * scale);
  const down = (/** @type {number} */ row) => Math.round(top + (y + (row - SPRITE.length) * DOT) * scale);
  pen.save();
  pen.resetTransform();
  SPRITE.forEach((letters, row) => {
    [...letters].forEach((letter, column) => {
      const color = colors[letter];
      if (typeof color !== "string" || letter === String(stride)) return;
      pen.fillStyle = color;
      pen.fillRect(across(column), down(row), across(column + 1) - across(column), down(row + 1) - down(row));
    });
  });
  pen.restore();
}
