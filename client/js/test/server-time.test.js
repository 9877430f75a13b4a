import assert from "node:assert/strict";
import { test } from "node:test";
import { ServerTime } from "../server-time.js";
import { near, Rig, seeded } from "./rig.js";

const EPOCH = 1_800_000_000_000;

/** A clock that is pinged over a link whose delays the test chooses. */
function measuredClock() {
  const clock = { now: 0, skew: 0 };
  const time = new ServerTime(() => clock.now);
  return Object.assign(clock, {
    error: () => time.read() - (EPOCH + clock.now + clock.skew),
    ping(up, down) {
      const sentAt = clock.now;
      const said = EPOCH + sentAt + up + clock.skew;
      clock.now += up + down;
      time.observe(said, sentAt);
      clock.now += 2000;
    },
  });
}

test("the server's time keeps to the best round trip, and never jumps for a slow one", () => {
  const clock = measuredClock();
  const random = seeded(3);
  clock.ping(75, 75);
  for (let i = 0; i < 300; i++) {
    const stall = i % 10 === 0 ? 3000 : 0;
    clock.ping(75 + 60 * random(), 75 + 60 * random() + stall);
    near(clock.error(), 0, 30);
  }
});

test("a poor first measurement is corrected gently, and the time does not run backwards", () => {
  const clock = measuredClock();
  clock.ping(10, 310);
  near(clock.error(), -150);
  clock.ping(10, 10);
  near(clock.error(), -50, 2);
  clock.now += 2000;
  near(clock.error(), 0);

  clock.skew = -100;
  clock.ping(10, 10);
  near(clock.error(), 0, 2);
});

test("the time follows a node whose clock is another, or a computer that has slept", () => {
  const clock = measuredClock();
  clock.ping(5, 5);
  for (const skew of [60_000, -4000]) {
    clock.skew = skew;
    clock.ping(80, 80);
    near(clock.error(), 0);
  }
});

test("with a server that does not tell its time, room.time is the computer's", async () => {
  const rig = await Rig.seated();
  const before = Date.now();
  const { time } = rig.room;
  assert.ok(time >= before && time <= Date.now());
});
