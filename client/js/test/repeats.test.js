import assert from "node:assert/strict";
import { test } from "node:test";
import { Rig } from "./rig.js";

const features = ["feed"];

// In each case, messages 1 and 2 come on a feed that is then lost. The next feed brings 1, 2 and 3.
const cases = [
  ["a subscription into a dead socket", "subscribe 1 2 done unsubscribe done subscribe loss", [1, 2, 3]],
  ["leaving and returning while cut off", "subscribe 1 2 done unsubscribe subscribe loss done done", [1, 2, 3]],
  ["a history that was cut short", "subscribe 1 2 loss", [3]],
  ["subscribing twice", "subscribe 1 2 done subscribe loss done", [3]],
  ["game code has ended the last one", "subscribe 1 2 done loss done subscribe", [1, 2, 3]],
  ["subscribing to what game code has given it", "1 2 subscribe done loss", [3]],
];
for (const [name, steps, expected] of cases) {
  test(`each subscription gets each message once, after ${name}`, async () => {
    const rig = await Rig.connected({}, { features });
    rig.socket.say({ type: "feed", id: "first", received: 0 });
    const got = [];
    rig.client.onMessage("chat", (data) => got.push(data));
    const say = (sequence) =>
      rig.socket.say({ type: "message", name: "chat", channel: "world", source: "A", sequence, data: sequence });
    let answered = 0;
    for (const step of steps.split(" ")) {
      if (step === "subscribe" || step === "unsubscribe") {
        rig.client[step]("world");
      } else if (step === "done") {
        rig.socket.say({ type: "done", number: ++answered });
      } else if (step === "loss") {
        await rig.reconnect(undefined, { features });
        rig.socket.say({ type: "feed", id: "second", received: 0 });
        answered = 0;
      } else {
        say(Number(step));
      }
    }
    assert.deepEqual(got.splice(0), [1, 2]);
    for (const sequence of [1, 2, 3]) say(sequence);
    assert.deepEqual(got, expected);
  });
}
