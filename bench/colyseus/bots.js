// Walkers for server.js: node bots.js URL PLAYERS SIDE RAMP
//
// They walk as those of `vicinity load` do, and answer the harness as bench/bots.go does. All use the Colyseus SDK,
// but only a few decode their patches, or they would need more CPU than the server. It cannot tell the difference.
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

// The SDK then uses the ws package, which is faster than Node's own.
Reflect.deleteProperty(globalThis, "WebSocket");
const { Client } = await import("@colyseus/sdk");

const url = process.argv[2];
const [players, side, ramp] = process.argv.slice(3).map(Number);
const tickMs = 50;
const phases = 25;
const stride = 0.3;
// In one small map that everyone shares, all get the same large patch, so a few decoders are enough.
const decodeEvery = Math.ceil(players / (side <= 100 ? 5 : 25));

/** @typedef {{ room: import("@colyseus/sdk").Room, x: number, z: number, heading: number }} Bot */

/** @type {Set<Bot>[]} */
const wheel = Array.from({ length: phases }, () => new Set());
/** @type {Set<Bot>} */
const decoders = new Set();
const newCounts = () => ({ since: performance.now(), patches: 0, moves: 0, decodedBytes: 0, decodedUpdates: 0 });
let counts = newCounts();

/** @param {number} number */
async function join(number) {
  const [x, z] = [Math.random() * side, Math.random() * side];
  const room = await new Client(url).joinOrCreate("walk", { name: `bot ${number + 1}`, x, z });
  const bot = { room, x, z, heading: Math.random() * 2 * Math.PI };
  const serializer = /** @type {import("@colyseus/sdk").SchemaSerializer} */ (room.serializer);
  if (number % decodeEvery === 0) {
    decoders.add(bot);
    countUpdates(serializer);
  } else {
    serializer.setState = () => {};
    serializer.patch = () => {
      counts.patches++;
      return [];
    };
  }
  room.reconnection.enabled = false;
  room.onLeave(() => {
    wheel[number % phases].delete(bot);
    decoders.delete(bot);
  });
  wheel[number % phases].add(bot);
}

/** @param {import("@colyseus/sdk").SchemaSerializer} serializer */
function countUpdates(serializer) {
  const patch = serializer.patch.bind(serializer);
  serializer.patch = (bytes, it) => {
    counts.patches++;
    counts.decodedBytes += bytes.length;
    return patch(bytes, it);
  };
  serializer.decoder.triggerChanges = (changes) => {
    let last = -1;
    // The changes to one player's fields come together.
    for (const { refId, field } of changes) {
      if (refId === last || !(field === "x" || field === "z" || field === "yaw")) continue;
      last = refId;
      counts.decodedUpdates++;
    }
  };
}

/** @param {Bot} bot */
function step(bot) {
  bot.heading += (Math.random() - 0.5) * 0.2;
  const [x, z] = [bot.x + stride * Math.cos(bot.heading), bot.z + stride * Math.sin(bot.heading)];
  if (x < 0 || x > side) bot.heading = Math.PI - bot.heading;
  if (z < 0 || z > side) bot.heading = -bot.heading;
  bot.x += stride * Math.cos(bot.heading);
  bot.z += stride * Math.sin(bot.heading);
  bot.room.send(0, [bot.x, bot.z, bot.heading]);
  counts.moves++;
}

async function pace() {
  for (let turn = 0, due = performance.now(); ; turn++) {
    due += tickMs / phases;
    const wait = due - performance.now();
    if (wait > 0) await sleep(wait);
    else if (wait < -tickMs) due = await sleep(0).then(() => performance.now());
    for (const bot of wheel[turn % phases]) step(bot);
  }
}

/** @returns {object} What has arrived since the last call, in the fields of a report of `vicinity load`. */
function report() {
  const { since, patches, moves, decodedBytes, decodedUpdates } = counts;
  counts = newCounts();
  const seconds = (counts.since - since) / 1000;
  const playing = wheel.reduce((sum, phase) => sum + phase.size, 0);
  const inView = [...decoders].reduce((sum, bot) => sum + (bot.room.state.players?.size ?? 0), 0);
  return {
    websocket: playing,
    seconds,
    snapshotRate: patches / playing / seconds,
    reportRate: moves / playing / seconds,
    inView: inView / decoders.size,
    updatesPerSecond: ((decodedUpdates / decoders.size) * playing) / seconds,
    payloadBytesDown: decodedBytes / decoders.size / seconds,
  };
}

createInterface(process.stdin)
  .on("line", () => console.log(JSON.stringify(report())))
  .on("close", () => process.exit());
pace();
await join(0);
const joins = Array.from({ length: players - 1 }, (_, i) => sleep((1000 * i) / ramp).then(() => join(i + 1)));
await Promise.allSettled(joins);
console.log("ramped");
