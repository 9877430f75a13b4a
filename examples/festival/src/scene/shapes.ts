// All the art is primitives. Each is painted and placed, and then many are merged, to be drawn in one call.

import * as THREE from "three";
import { mergeGeometries } from "three/addons/utils/BufferGeometryUtils.js";
import { COLORS } from "../festival";

export const PALETTE = COLORS.map((color) => new THREE.Color(color));

/** Materials for painted shapes: one that takes the light, and one that shines by itself. */
export const LIT = new THREE.MeshLambertMaterial({ vertexColors: true });
export const GLOWING = new THREE.MeshBasicMaterial({ vertexColors: true });
/** For beams and sparks, which add their colour to what is behind them. */
export const LIGHT = { transparent: true, blending: THREE.AdditiveBlending, depthWrite: false, vertexColors: true };

type Paint = THREE.ColorRepresentation | ((vertex: THREE.Vector3) => THREE.Color);

/** Gives a shape a colour, or one for each vertex, and then moves it. */
export function paint(shape: THREE.BufferGeometry, color: Paint, x = 0, y = 0, z = 0): THREE.BufferGeometry {
  const positions = shape.getAttribute("position");
  const colorOf = typeof color === "function" ? color : () => new THREE.Color(color);
  const colors = new Float32Array(3 * positions.count);
  for (let i = 0; i < positions.count; i++) {
    colorOf(new THREE.Vector3().fromBufferAttribute(positions, i)).toArray(colors, 3 * i);
  }
  return shape.setAttribute("color", new THREE.BufferAttribute(colors, 3)).translate(x, y, z);
}

/** Returns a box that stands on a point. */
export function block(color: Paint, [width, height, depth]: number[], [x, y, z]: number[]): THREE.BufferGeometry {
  return paint(new THREE.BoxGeometry(width, height, depth), color, x, y + height / 2, z);
}

export const merge = (shapes: THREE.BufferGeometry[]) => mergeGeometries(shapes);

/** Returns a number from 0 to 1 that looks random, and is the same on every screen. */
export const noise = (seed: number) => Math.abs(Math.sin(seed * 12.9898) * 43758.5453) % 1;

/** Returns a texture, and the pen that draws on it. */
export function drawing(width: number, height: number): [THREE.CanvasTexture, CanvasRenderingContext2D] {
  const canvas = Object.assign(document.createElement("canvas"), { width, height });
  const pen = canvas.getContext("2d") as CanvasRenderingContext2D;
  pen.textAlign = "center";
  pen.textBaseline = "middle";
  const texture = new THREE.CanvasTexture(canvas);
  texture.colorSpace = THREE.SRGBColorSpace;
  return [texture, pen];
}

/** Returns words on a coloured pill, which faces the camera. Dispose of its material and its map when it goes. */
export function label(text: string, color: string, background: string, height: number): THREE.Sprite {
  const [width, tall] = [384, 48];
  const [map, pen] = drawing(width, tall);
  pen.font = "bold 30px system-ui, sans-serif";
  const pill = Math.min(pen.measureText(text).width + 32, width);
  pen.fillStyle = background;
  pen.roundRect((width - pill) / 2, 0, pill, tall, tall / 2);
  pen.fill();
  pen.fillStyle = color;
  pen.fillText(text, width / 2, tall / 2 + 1, width - 32);
  const sprite = new THREE.Sprite(new THREE.SpriteMaterial({ map, depthWrite: false }));
  sprite.scale.set((height * width) / tall, height, 1);
  return sprite;
}
