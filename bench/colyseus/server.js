// One scenario on Colyseus: node server.js SIDE ROOM_SIZE
//
// It is written to be fast. Fields are 16-bit, a room in which everyone sees everyone shares one encoded patch,
// and larger maps feed each client's StateView from a grid at 5 Hz. Unlike Vicinity it does not check speed.
import { Room, Server } from "@colyseus/core";
import { Encoder, StateView, schema, t } from "@colyseus/schema";
import { WebSocketTransport } from "@colyseus/ws-transport";

const [side, roomSize] = process.argv.slice(2).map(Number);
const radius = 100;
const leaveRadius = 110;
const filtered = side > radius;

// Colyseus asks for this when a patch outgrows its buffer, and all views of a tick share it.
Encoder.BUFFER_SIZE = 1 << 20;

const coordinate = () => t.quantized({ min: 0, max: side });
const Player = schema({ name: t.string(), x: coordinate(), z: coordinate(), yaw: t.angle() }, "Player");
const State = schema({ players: filtered ? t.map(Player).view() : t.map(Player) }, "State");

/**
 * A player, with a plain copy of its position so that the grid need not go through the schema's accessors.
 * @typedef {{ player: InstanceType<typeof Player>, x: number, z: number, view?: StateView, seen: Set<Seat> }} Seat
 */

const columns = Math.ceil(side / radius) + 3;

/** @param {Seat} seat */
const cellOf = (seat) => (Math.floor(seat.z / radius) + 1) * columns + Math.floor(seat.x / radius) + 1;

/**
 * @param {Seat} a
 * @param {Seat} b
 * @param {number} distance
 */
const within = (a, b, distance) => (a.x - b.x) ** 2 + (a.z - b.z) ** 2 <= distance * distance;

/** @typedef {import("@colyseus/core").Client} Client */

class Walk extends Room {
  maxClients = roomSize;
  patchRate = 50;
  state = new State();
  /** @type {Map<string, Seat>} */
  seats = new Map();
  /** @type {Seat[][]} */
  cells = Array.from({ length: columns * columns }, () => []);

  onCreate() {
    this.onMessage(0, (client, /** @type {number[]} */ [x, z, yaw]) => {
      const seat = this.seats.get(client.sessionId);
      if (!seat || !(x >= 0 && x <= side && z >= 0 && z <= side)) return;
      seat.player.x = seat.x = x;
      seat.player.z = seat.z = z;
      seat.player.yaw = yaw;
    });
    if (filtered) this.clock.setInterval(() => this.updateViews(), 200);
  }

  /**
   * @param {Client} client
   * @param {{ name: string, x: number, z: number }} options
   */
  onJoin(client, { name, x, z }) {
    const player = new Player({ name, x, z, yaw: 0 });
    this.state.players.set(client.sessionId, player);
    // A client knows where it is, so its own player stays out of its view, as in Vicinity.
    if (filtered) client.view = new StateView();
    this.seats.set(client.sessionId, { player, x, z, view: client.view, seen: new Set() });
  }

  /** @param {Client} client */
  onLeave(client) {
    const seat = this.seats.get(client.sessionId);
    this.seats.delete(client.sessionId);
    this.state.players.delete(client.sessionId);
    if (seat) for (const other of this.seats.values()) other.seen.delete(seat);
  }

  updateViews() {
    for (const cell of this.cells) cell.length = 0;
    for (const seat of this.seats.values()) this.cells[cellOf(seat)].push(seat);
    for (const seat of this.seats.values()) {
      for (const other of seat.seen) {
        if (within(seat, other, leaveRadius)) continue;
        seat.seen.delete(other);
        seat.view?.remove(other.player);
      }
      const centre = cellOf(seat);
      for (let row = centre - columns; row <= centre + columns; row += columns) {
        for (let cell = row - 1; cell <= row + 1; cell++) this.admit(seat, this.cells[cell]);
      }
    }
  }

  /**
   * @param {Seat} seat
   * @param {Seat[]} others
   */
  admit(seat, others) {
    for (const other of others) {
      if (other === seat || !within(seat, other, radius) || seat.seen.has(other)) continue;
      seat.seen.add(other);
      seat.view?.add(other.player);
    }
  }
}

const transport = new WebSocketTransport();
const server = new Server({ transport, greet: false, gracefullyShutdown: false });
server.define("walk", Walk);
await server.listen(0, "127.0.0.1");
const address = /** @type {import("node:net").AddressInfo} */ (transport.server?.address());
console.log(`Open http://127.0.0.1:${address.port}/`);
