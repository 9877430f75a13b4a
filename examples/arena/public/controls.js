/** The keys that are down, and the mouse. */
export class Controls {
  /** In CSS pixels on the canvas. */
  cursor = { x: innerWidth, y: innerHeight / 2 };
  /** @type {Set<string>} */
  #down = new Set();
  #clicked = false;

  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    addEventListener("keydown", (event) => this.#down.add(event.code));
    addEventListener("keyup", (event) => this.#down.delete(event.code));
    addEventListener("pointerup", () => this.#down.delete("Mouse"));
    addEventListener("blur", () => this.#down.clear());
    canvas.addEventListener("pointermove", (event) => {
      this.cursor = { x: event.offsetX, y: event.offsetY };
    });
    canvas.addEventListener("pointerdown", () => {
      this.#down.add("Mouse");
      this.#clicked = true;
    });
  }

  direction() {
    const held = (/** @type {string[]} */ ...codes) => Number(codes.some((code) => this.#down.has(code)));
    return {
      x: held("KeyD", "ArrowRight") - held("KeyA", "ArrowLeft"),
      y: held("KeyS", "ArrowDown") - held("KeyW", "ArrowUp"),
    };
  }

  /** True while the button is held, and once for a click that came and went since the last call. */
  trigger() {
    const pulled = this.#clicked || this.#down.has("Mouse") || this.#down.has("Space");
    this.#clicked = false;
    return pulled;
  }
}
