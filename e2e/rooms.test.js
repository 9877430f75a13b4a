import assert from "node:assert/strict";
import { player, serveField } from "./field.js";
import { browserTest, until } from "./harness/index.js";

browserTest(
  "what a config can turn on reaches the SDK: zones, roster, teleports, quaternions, spectators",
  async (t) => {
    const server = await serveField(t, undefined, {
      plane: "xy",
      rotation: "quaternion",
      send_rate: 10,
      roster: true,
      client_teleport: true,
      max_spectators: 1,
      zones: { booth: { min: [38, -2], max: [42, 2] } },
    });
    const [ada, bob] = [await player(t, server, "Ada", { spawn: "far" }), await player(t, server, "Bob")];
    await until(bob, (id) => room.host === id && room.roster.get(id)?.zone === "booth", ada.id);

    await bob.evaluate(() => room.teleport("far"));
    await until(bob, () => events.includes("correct teleport") && room.zone === "booth" && room.zoneMembers.size === 2);
    await bob.evaluate(() => {
      room.move({ y: 1 }, 2.5);
      room.send("chat", Uint8Array.of(1, 2, 255), { to: "zone" });
      room.setProps({ admin: true });
    });
    await until(ada, () => chat[0] instanceof Uint8Array && chat[0].join() === "1,2,255");
    await until(ada, (id) => Math.abs(room.entity(id)?.smoothed().heading - 2.5) < 0.005, bob.id);
    await until(bob, () => events.includes("error not_allowed"));
    assert.equal(await bob.evaluate(() => room.request("nothing").catch(({ code }) => code)), "unknown_command");

    const switched = await bob.evaluate(async () => {
      const made = await client.create("field", { filter: { mode: "duel" } });
      const [listed] = await client.list("field", { filter: { mode: "duel" } });
      window.room = await client.join("field", { id: "one", spectate: true });
      room.move({ x: 35 });
      return [listed.id === made.id, made.closed, events.at(-1)];
    });
    assert.deepEqual(switched, [true, true, "close moved"]);
    await until(bob, (id) => room.entities.has(id), ada.id);
    await until(ada, () => room.entities.size === 0);
    await bob.evaluate(() => room.leave());
    assert.deepEqual(await bob.evaluate(() => [room.closed, client.state]), [true, "connected"]);
  },
);
