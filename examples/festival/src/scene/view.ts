// The renderer, and a camera that follows the player from behind.

import type { Vec } from "@vicinity-runtime/client";
import * as THREE from "three";

const CAMERA_OFFSET = new THREE.Vector3(0, 5, 10.5);
const CAMERA_PITCH = -0.14;
/** The camera's smallest field of view, in degrees. */
const MIN_VERTICAL_FOV = 58;
const MIN_HORIZONTAL_FOV = 56;
/** How far a tap can send the player, in metres. */
const FARTHEST_TAP = 20;
/** After this many seconds of frames that each take over SLOW_FRAME, the view is drawn with fewer pixels. */
const SLOW_SECONDS = 2;
const SLOW_FRAME = 0.08;
const MIN_PIXEL_RATIO = 1;

/** Without a graphics card, antialiasing would take most of each frame. */
function hasGraphicsCard(): boolean {
  const trial = document.createElement("canvas").getContext("webgl2");
  const details = trial?.getExtension("WEBGL_debug_renderer_info");
  const name = details ? trial?.getParameter(details.UNMASKED_RENDERER_WEBGL) : "";
  trial?.getExtension("WEBGL_lose_context")?.loseContext();
  return !/SwiftShader|llvmpipe|Basic Render/.test(name);
}

export class View {
  readonly scene = new THREE.Scene();
  readonly canvas: HTMLCanvasElement;
  /** Which way the camera faces, or is turning to face: 0 is towards the stage. */
  heading = 0;
  readonly #camera = new THREE.PerspectiveCamera(MIN_VERTICAL_FOV, 1, 0.5, 500);
  readonly #renderer: THREE.WebGLRenderer;
  /** Where the camera takes the player to be, which trails a little. */
  #followed: THREE.Vector3 | undefined;
  #slowFor = 0;

  constructor(canvas: HTMLCanvasElement) {
    this.canvas = canvas;
    this.#renderer = new THREE.WebGLRenderer({ canvas, antialias: hasGraphicsCard() });
    this.#renderer.setPixelRatio(Math.min(devicePixelRatio, 2));
    this.#camera.rotation.set(CAMERA_PITCH, 0, 0, "YXZ");

    const dusk = new THREE.DirectionalLight("#ffe9dc", 1.7);
    dusk.position.set(-4, 6, 5);
    this.scene.add(dusk, new THREE.HemisphereLight("#f0e8ff", "#8a62c9", 2));

    new ResizeObserver(() => this.#fit()).observe(canvas);
  }

  draw(player: Vec, seconds: number): void {
    const { position, rotation } = this.#camera;
    this.#followed ??= new THREE.Vector3().copy(player);
    this.#followed.lerp(player, 1 - Math.exp(-10 * seconds));
    rotation.y = THREE.MathUtils.damp(rotation.y, this.heading, 4, seconds);
    position.copy(CAMERA_OFFSET).applyAxisAngle(THREE.Object3D.DEFAULT_UP, rotation.y).add(this.#followed);
    this.#lowerResolutionIfSlow(seconds);
    this.#renderer.render(this.scene, this.#camera);
  }

  /** Returns the point at a height that a pointer is over. For the sky, that is a point far off in its direction. */
  pointedAt({ clientX, clientY }: PointerEvent, height: number): THREE.Vector3 {
    const box = this.canvas.getBoundingClientRect();
    const across = (2 * (clientX - box.x)) / box.width - 1;
    const up = 1 - (2 * (clientY - box.y)) / box.height;
    const caster = new THREE.Raycaster();
    caster.setFromCamera(new THREE.Vector2(across, up), this.#camera);
    const floor = new THREE.Plane(new THREE.Vector3(0, 1, 0), -height);
    const away = caster.ray.distanceToPlane(floor) ?? Infinity;
    return caster.ray.at(Math.min(away, CAMERA_OFFSET.length() + FARTHEST_TAP), new THREE.Vector3());
  }

  #fit(): void {
    const { clientWidth: width, clientHeight: height } = this.canvas;
    if (width === 0 || height === 0) return;
    const { degToRad, radToDeg } = THREE.MathUtils;
    const camera = this.#camera;
    camera.aspect = width / height;
    const wideEnough = radToDeg(2 * Math.atan(Math.tan(degToRad(MIN_HORIZONTAL_FOV) / 2) / camera.aspect));
    camera.fov = Math.max(MIN_VERTICAL_FOV, wideEnough);
    camera.updateProjectionMatrix();
    this.#renderer.setSize(width, height, false);
    // A new size clears the canvas, and the next frame may be a while, or never come in a room that has closed.
    this.#renderer.render(this.scene, camera);
  }

  #lowerResolutionIfSlow(seconds: number): void {
    this.#slowFor = seconds > SLOW_FRAME ? this.#slowFor + seconds : 0;
    if (this.#slowFor < SLOW_SECONDS || this.#renderer.getPixelRatio() <= MIN_PIXEL_RATIO) return;
    this.#renderer.setPixelRatio(MIN_PIXEL_RATIO);
  }
}
