// Draws one entity: a hero, a monster or a piece of loot.

import Phaser from "phaser";
import { element } from "../dom";
import { ITEMS, mainItem, type RealmEntity } from "../protocol";
import { pin } from "./tag";

/** Each row of art/characters.png has four frames facing down, four to the right and four up. Heroes come first. */
const MONSTER_ROWS: Record<string, number> = { slime: 4, bat: 5, skeleton: 6, king: 7 };
const LOOKS: unknown[] = [0, 1, 2, 3];
const FRAMES_PER_ROW = 12;
const FRAME_MS = 130;
const SLASH_FRAME = 6;

export class Actor {
  readonly entity: RealmEntity;
  readonly sprite: Phaser.GameObjects.Image;
  #scene: Phaser.Scene;
  #bar = element("span", { className: "bar" });
  #tag: HTMLElement;
  #health: number | undefined;
  #walkingUntil = 0;

  constructor(scene: Phaser.Scene, entity: RealmEntity) {
    this.entity = entity;
    this.#scene = scene;
    this.#tag =
      entity.kind === "loot"
        ? element("div", { className: "tag loot" }, ITEMS[mainItem(entity.props.goods)].name)
        : element("div", { className: "tag" }, entity.name || entity.kind, this.#bar);
    this.#tag.classList.toggle("monster", this.isMonster);
    this.sprite = scene.add.image(0, 0, entity.kind === "loot" ? "items" : "characters").setOrigin(0.5, 0.75);
    if (entity.kind === "king") this.sprite.setScale(2);
  }

  get isMonster(): boolean {
    return this.entity.kind in MONSTER_ROWS;
  }

  /** `party` is that of the player who is watching. */
  draw(now: number, party: string | undefined): void {
    const { position, heading, props } = this.entity.smoothed();
    const x = Math.round(position.x);
    const y = Math.round(position.y);
    if (this.entity.kind === "loot") {
      const bob = Math.round(Math.sin(now / 200) * 1.5);
      this.sprite.setFrame(ITEMS[mainItem(props.goods)].frame);
      this.sprite.setPosition(x, y + bob).setDepth(y);
      pin(this.#tag, this.#scene, x, y - 13);
      return;
    }

    if (x !== this.sprite.x || y !== this.sprite.y) this.#walkingUntil = now + FRAME_MS;
    const restless = this.entity.kind === "slime" || this.entity.kind === "bat";
    const stride = restless || now < this.#walkingUntil ? Math.floor(now / FRAME_MS) % 4 : 0;
    const row = MONSTER_ROWS[this.entity.kind] ?? Math.max(0, LOOKS.indexOf(props.look));
    this.sprite.setFrame(row * FRAMES_PER_ROW + firstFrame(heading) + stride).setFlipX(Math.cos(heading) < 0);
    this.sprite.setPosition(x, y).setDepth(y);

    const top = y - 17 * this.sprite.scale;
    pin(this.#tag, this.#scene, x, top);
    this.#tag.classList.toggle("friend", Boolean(party) && props.party === party);
    this.#showHealth(props.health ?? 0, x, top);
  }

  /** Sweeps a blade all the way around, since an attack hits on every side. */
  swing(): void {
    const { x, y } = this.sprite;
    const slash = this.#scene.add.image(x, y - 4, "items", SLASH_FRAME);
    slash.setOrigin(-0.3, 0.5).setDepth(y + 16);
    slash.setRotation(this.entity.heading - Math.PI / 2);
    this.#scene.tweens.add({ targets: slash, rotation: "+=6", duration: 220, onComplete: () => slash.destroy() });
  }

  remove(): void {
    this.#tag.remove();
    const { sprite } = this;
    this.#scene.tweens.add({ targets: sprite, alpha: 0, y: "-=6", duration: 200, onComplete: () => sprite.destroy() });
  }

  #showHealth(health: number, x: number, y: number): void {
    const lost = (this.#health ?? health) - health;
    if (health !== this.#health) this.#bar.style.setProperty("--share", `${health}%`);
    this.#health = health;
    if (lost <= 0) return;
    const number = element("div", { className: "tag damage", onanimationend: () => number.remove() }, `−${lost}`);
    pin(number, this.#scene, x + Phaser.Math.Between(-6, 6), y);
    this.#scene.tweens.add({ targets: this.sprite, alpha: { from: 0.3, to: 1 }, duration: 180 });
  }
}

function firstFrame(heading: number): number {
  const down = Math.sin(heading);
  if (Math.abs(down) < 0.75) return 4;
  return down > 0 ? 0 : 8;
}
