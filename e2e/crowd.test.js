import assert from "node:assert/strict";
import { player, serveField, uses } from "./field.js";
import { browserTest, until } from "./harness/index.js";

/** Where a page draws the others: the names of its entities, and the x and appearance of each member of its crowd. */
function drawn() {
  const at = room.crowd.smoothed();
  const crowd = [...room.crowd.appearances].map((appearance, i) => `${appearance} at ${Math.round(at[3 * i])}`);
  return [...[...room.entities.values()].map(({ name }) => name), ...crowd].join(", ");
}

const shows = (page, expected) => until(page, `(${drawn})() === ${JSON.stringify(expected)}`);

for (const transport of ["webrtc", "websocket"]) {
  browserTest(`a player goes between the crowd and the view over ${transport}, and is drawn once`, async (t) => {
    const view = { radius: 20, max_visible: 1, crowd_rate: 4, crowd_prop: "color" };
    const server = await serveField(t, undefined, { view });
    const [ada, bob, cy] = await Promise.all([
      player(t, server, "Ada", { transport }),
      player(t, server, "Bob", { color: 7 }),
      player(t, server, "Cy", { color: 9 }),
    ]);
    await uses(ada, transport);
    await Promise.all([bob.evaluate(() => walkTo(4)), cy.evaluate(() => walkTo(-15))]);
    await shows(ada, "Bob, 9 at -15");

    await ada.evaluate(() => {
      window.counts = new Set();
      window.counting = setInterval(() => counts.add(room.entities.size + room.crowd.count), 1);
    });
    await cy.evaluate(() => walkTo(-1));
    await shows(ada, "Cy, 7 at 4");
    await until(
      ada,
      (id) => {
        const position = {};
        room.entities.get(id).smoothInto(position);
        return position.x === -1;
      },
      cy.id,
    );
    await ada.evaluate(() => clearInterval(counting));
    assert.deepEqual(await ada.evaluate(() => [...counts]), [2]);

    await bob.evaluate(() => walkTo(21));
    await shows(ada, "Cy");
  });
}
