// A client on a stepped clock, with a test in the place of the server.

import assert from "node:assert/strict";
import { Client } from "../client.js";
import { Session } from "../session.js";
import { frame, op, readCommand, readReport, snapshot } from "./wire.js";

export const TICK = 50;

/** Lets every settled promise run its course. */
export const settle = () => new Promise(setImmediate);

/** A seeded stand-in for Math.random. */
export function seeded(seed) {
  let state = (seed * 7919 + 1) % 2147483647;
  const next = () => {
    state = (state * 48271) % 2147483647;
    return state / 2147483647;
  };
  next();
  return next;
}

export function near(actual, expected, tolerance = 1e-6) {
  assert.ok(Math.abs(actual - expected) <= tolerance, `${actual} is not within ${tolerance} of ${expected}`);
}

/** Collects events as "name detail" lines. */
export function record(target, describe) {
  const log = [];
  for (const [event, detail] of Object.entries(describe)) {
    target.on(event, (...args) => log.push(`${event} ${detail(...args)}`.trim()));
  }
  return log;
}

class Socket {
  readyState = 1;
  bufferedAmount = 0;
  controls = [];
  commands = [];
  reports = [];

  constructor(rig) {
    this.rig = rig;
  }

  send(data) {
    if (typeof data !== "string") {
      if (data[0] === 3) this.commands.push(readCommand(data));
      else this.reports.push(this.rig.reported(data.subarray(1)));
      return;
    }
    const message = JSON.parse(data);
    if (message.type !== "ping") this.controls.push(message);
    else if (this.rig.rtt >= 0) this.rig.later(this.rig.rtt, () => this.say({ type: "pong", ref: message.ref }));
  }

  close(status) {
    this.closedWith ??= status;
  }

  say(message) {
    this.onmessage({ data: message instanceof Uint8Array ? message.slice().buffer : JSON.stringify(message) });
  }

  last(type) {
    return this.controls.findLast((message) => message.type === type);
  }

  drop(reason = "") {
    this.readyState = 3;
    this.onclose({ code: reason ? 4000 : 1006, reason });
  }
}

class Peer {
  closed = false;
  reports = [];
  probes = 0;

  constructor(rig) {
    this.channel = {
      readyState: "connecting",
      bufferedAmount: 0,
      send: (data) => {
        if (data.length > 1) return this.reports.push(rig.reported(data));
        this.probes++;
        rig.later(1, () => rig.udp && this.say(data));
      },
    };
  }

  createDataChannel = () => this.channel;
  createOffer = async () => ({ type: "offer", sdp: "the offer" });
  setLocalDescription = async () => {};

  async setRemoteDescription({ sdp }) {
    assert.equal(sdp, "the answer");
    this.channel.readyState = "open";
    this.channel.onopen();
  }

  close() {
    this.closed = true;
  }

  say(bytes) {
    this.channel.onmessage({ data: bytes.slice().buffer });
  }
}

export class Rig {
  now = 0;
  /** Pongs take this long; below 0 they never come. */
  rtt = 0;
  udp = true;
  /** The least delay of the client's timers, as in a hidden tab. */
  throttle = 0;
  epoch = 0;
  sockets = [];
  peers = [];
  warnings = [];
  thrown = [];
  onReport = () => {};
  #timers = new Set();

  /** `inherited` is the seat that the page before this one left. */
  constructor(options = {}, inherited = undefined) {
    this.session = new Session("ws://test/ws", options, {
      now: () => this.now,
      random: seeded(1),
      after: (milliseconds, run) => this.later(Math.max(milliseconds, this.throttle), run),
      nextTask: setImmediate,
      peer: (config) => this.peers[this.peers.push(Object.assign(new Peer(this), { config })) - 1],
      socket: (url) => this.sockets[this.sockets.push(Object.assign(new Socket(this), { url })) - 1],
      guestKey: () => ({ key: "the guest key", release() {} }),
      seatNote: () => ({
        inherited,
        write: (seat) => {
          this.note = seat;
        },
      }),
      loadDevScript() {},
      onWake: (run) => {
        this.wake = run;
        return () => {};
      },
      onPageHide: (run) => {
        this.hidePage = run;
        return () => {};
      },
      report: (error) => this.thrown.push(error),
      warn: (error) => this.warnings.push(error.code),
    });
    this.client = new Client(this.session);
  }

  static async connected(options, welcome) {
    const rig = new Rig(options);
    const opening = rig.session.open();
    await rig.accept(welcome);
    await opening;
    return rig;
  }

  static async seated(operations = [op.self()], { config, join, connect, welcome } = {}) {
    const rig = await Rig.connected(connect, welcome);
    const joining = rig.client.join("plaza", join);
    rig.joined({ ref: rig.socket.last("join").ref, ...config });
    rig.frame(...operations);
    rig.room = await joining;
    await settle();
    return rig;
  }

  get socket() {
    return this.sockets.at(-1);
  }

  get peer() {
    return this.peers.at(-1);
  }

  get tick() {
    return 1 + Math.floor(this.now / TICK);
  }

  get timers() {
    return this.#timers.size;
  }

  later(milliseconds, run) {
    const timer = { at: this.now + milliseconds, run };
    this.#timers.add(timer);
    return () => this.#timers.delete(timer);
  }

  advance(milliseconds) {
    const end = this.now + milliseconds;
    for (;;) {
      const next = [...this.#timers].reduce((a, b) => (b.at < a.at ? b : a), { at: Number.POSITIVE_INFINITY });
      if (next.at > end) break;
      this.#timers.delete(next);
      this.now = next.at;
      next.run();
    }
    this.now = end;
  }

  reported(bytes) {
    const report = readReport(bytes);
    this.onReport(report);
    return report;
  }

  /** Welcomes the newest socket, and returns its hello. */
  async accept(welcome) {
    await settle();
    this.socket.onopen();
    const defaults = { player: { id: "me", name: "Me" }, resume: `secret ${this.sockets.length}`, maxMessage: 65536 };
    this.socket.say({ type: "welcome", version: 1, ...defaults, ...welcome });
    this.advance(Math.max(0, this.rtt));
    return this.socket.last("hello");
  }

  /** Runs until the client dials again, and returns how long that took. */
  async redial() {
    const [count, start] = [this.sockets.length, this.now];
    for (await settle(); this.sockets.length === count && this.client.state !== "closed"; await settle())
      this.advance(50);
    return this.now - start;
  }

  async reconnect(reason, welcome) {
    this.socket.drop(reason);
    await this.redial();
    return this.accept(welcome);
  }

  joined(fields) {
    const config = { tickRate: 20, sendRate: 20, precision: 0.01, plane: "xz", rotation: "euler", movement: "client" };
    const seat = { epoch: ++this.epoch, seat: 7, commands: 0, room: "r1", roomType: "plaza", viewRadius: 100 };
    this.socket.say({ type: "joined", clientProps: ["color", "hat"], ...config, ...seat, ...fields });
  }

  left(code, commands = 0) {
    this.socket.say({ type: "left", epoch: this.epoch, code, message: code, commands });
  }

  frame(...operations) {
    this.socket.say(frame(this.epoch, this.tick, operations));
  }

  /** Sends a snapshot through the WebSocket, or through the data channel of `peer`. */
  snapshot(fields, peer) {
    const bytes = snapshot({ epoch: this.epoch, tick: this.tick, ...fields });
    if (peer) peer.say(bytes);
    else this.socket.say(Uint8Array.of(0, ...bytes));
  }
}
