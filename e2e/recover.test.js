import assert from "node:assert/strict";
import {
  drawnAt,
  ENGINES,
  enter,
  events,
  happened,
  heard,
  numbers,
  player,
  say,
  serveField,
  uses,
  walkInSight,
} from "./field.js";
import { browserTest, relay, until } from "./harness/index.js";

for (const engine of ENGINES) {
  browserTest(`${engine}: a dropped WebSocket resumes, with messages once and in order both ways`, async (t) => {
    const server = await serveField(t, engine);
    const link = await relay(t, server);
    const [ada, bob] = await Promise.all([player(t, link, "Ada"), player(t, server, "Bob")]);
    await Promise.all([uses(ada, "webrtc"), walkInSight(bob, 1, ada), drawnAt(bob, ada, 0)]);
    const bothSay = (from, to) => Promise.all([say(ada, numbers(from, to)), say(bob, numbers(from, to))]);

    await bothSay(0, 20);
    link.swallow();
    await bothSay(20, 40);
    // A stalled WebSocket does not stall poses.
    await Promise.all([walkInSight(bob, 3, ada), walkInSight(ada, -3, bob)]);
    assert.ok((await ada.evaluate(() => chat.length)) <= 20);
    link.cut();
    await happened(ada, "reconnecting");
    await bothSay(40, 60);
    await happened(ada, "connected");
    await bothSay(60, 80);

    await uses(ada, "webrtc");
    await Promise.all([walkInSight(bob, 6, ada), walkInSight(ada, -6, bob)]);
    assert.deepEqual([await heard(ada, 80), await heard(bob, 80)], [numbers(0, 80), numbers(0, 80)]);
    assert.deepEqual(
      [await events(ada), await events(bob)],
      [["enter Bob", "reconnecting", "connected"], ["enter Ada"]],
    );
  });

  for (const signal of ["SIGINT", "SIGKILL"]) {
    browserTest(
      `${engine}: after a restart by ${signal}, players are back in their room with their props`,
      async (t) => {
        const server = await serveField(t, engine);
        const pages = await Promise.all([player(t, server, "Ada"), player(t, server, "Bob")]);
        const [ada, bob] = pages;
        const seesRed = () => until(bob, (id) => room.entities.get(id)?.props.color === "red", ada.id);
        await ada.evaluate(() => room.setProps({ color: "red" }));
        await Promise.all([seesRed(), until(ada, () => room.self.props.color === "red"), uses(ada, "webrtc")]);

        await server.stop(signal);
        await server.start();
        await Promise.all(pages.map((page) => happened(page, "rejoin")));
        await Promise.all([seesRed(), uses(ada, "webrtc"), uses(bob, "webrtc")]);
        await walkInSight(ada, 4, bob);
        assert.deepEqual(
          (await events(ada)).filter((event) => /^(error|close|rejoin)/.test(event)),
          ["error resume_failed", "rejoin"],
        );
      },
    );
  }

  browserTest(
    `${engine}: a tab whose timers are throttled stays, and a frozen one comes back to the right view`,
    async (t) => {
      const server = await serveField(t, engine);
      const [ada, bob, cy] = await Promise.all(["Ada", "Bob", "Cy"].map((name) => player(t, server, name)));
      await uses(ada, "webrtc");

      // No timer of the page's runs, as in a tab that has long been hidden.
      await ada.evaluate(async () => {
        const real = setTimeout;
        await new Promise((stopped) => {
          window.setTimeout = (run) => {
            window.wake = () => {
              window.setTimeout = real;
              run();
            };
            stopped();
          };
        });
      });
      await walkInSight(bob, 15, ada);
      await ada.evaluate(() => room.move({ x: 1 }));
      await drawnAt(bob, ada, 1);
      await ada.evaluate(() => wake());

      const tools = await ada.context().newCDPSession(ada);
      await tools.send("Debugger.enable");
      const paused = new Promise((resolve) => tools.once("Debugger.paused", resolve));
      await tools.send("Debugger.pause");
      await paused;
      await say(bob, numbers(0, 50));
      await cy.evaluate(() => walkTo(-60));
      await bob.evaluate(() => walkTo(-9));
      await bob.evaluate(() => room.setProps({ color: "red" }));
      await tools.send("Debugger.resume");

      await drawnAt(ada, bob, -9);
      await until(
        ada,
        (id) => room.entities.size === 1 && room.entities.get(id).smoothed().props.color === "red",
        bob.id,
      );
      assert.deepEqual(await heard(ada, 50), numbers(0, 50));
      await uses(ada, "webrtc");
      await walkInSight(ada, 3, bob);
    },
  );
}

browserTest("closing a tab frees its seat at once", async (t) => {
  const server = await serveField(t, undefined, { max_players: 2 });
  const [ada, bob] = await Promise.all([player(t, server, "Ada"), player(t, server, "Bob")]);
  await happened(bob, "enter Ada");
  await assert.rejects(player(t, server, "Cy"), /max_players/);
  await ada.close({ runBeforeUnload: true });
  await happened(bob, "leave Ada");
  await player(t, server, "Cy");
});

browserTest("a guest keeps its id over a reload, and a copied tab or a second client is another guest", async (t) => {
  const server = await serveField(t);
  const tab = await player(t, server, "Ada");
  const first = tab.id;
  await tab.reload();
  assert.equal((await enter(tab, "Ada")).id, first);

  // Like duplicating the tab, this copies its sessionStorage.
  const [copy] = await Promise.all([tab.waitForEvent("popup"), tab.evaluate(() => void open(location.href))]);
  await copy.waitForLoadState();
  const ids = [first, (await enter(copy, "Ada")).id, (await enter(tab, "Ada")).id];
  assert.equal(new Set(ids).size, 3);
  await until(copy, () => room.entities.size === 2);
});
