/** Arrivals are judged over this many milliseconds, and no more than this many of them. */
const WINDOW = 2000;
const MAX_ARRIVALS = 128;
/** Lateness beyond this is an outage, which no delay should try to hide. */
const MAX_JITTER = 300;
/** An estimate runs up to this much fast or slow to correct itself, or jumps if it is further out than JUMP. */
const SLEW = 0.1;
const JUMP = 500;
/** What arrives in this long after a silence may have waited in a queue, and is no reason to jump back. */
const SETTLE = 1000;
/** How far drawing may run past the newest tick: two keep-alives. */
const MAX_AHEAD = 400;

/** Estimates the server's tick from the times at which snapshots arrive. Times are in milliseconds. */
export class Clock {
  /**
   * `lag` is the local time minus the tick's time: transit plus an unknown constant.
   * @type {{at: number, lag: number}[]}
   */
  #arrivals = [];
  #earliest = 0;
  #jitter = 0;
  #newest = 0;
  /** The tick that arrived before the newest. */
  previous = 0;
  #drawLag = 0;
  #sendLag = 0;
  #drawn = 0;
  #settledAt = 0;
  /** After a stall, entities go from where they stood at tick `from` to tick `to`, while the draw tick goes there from `start`. */
  #catchUp = { from: 0, start: 0, to: 0 };
  #at;
  #now;
  #rtt;

  /**
   * @param {{tickRate: number, sendRate: number}} rates
   * @param {number} tick The tick that has just arrived.
   * @param {() => number} now
   * @param {() => number} rtt
   */
  constructor({ tickRate, sendRate }, tick, now, rtt) {
    this.tickTime = 1000 / tickRate;
    /** Ticks from one snapshot to the next. */
    this.interval = tickRate / sendRate;
    this.#now = now;
    this.#rtt = rtt;
    this.#at = now();
    this.observe(tick);
    this.#jump();
  }

  /** How far behind the promptest snapshots others are drawn. */
  get delay() {
    return 2 * this.interval * this.tickTime + this.#jitter;
  }

  /** @param {number} tick The tick of a snapshot that has just arrived. */
  observe(tick) {
    const at = this.#advance();
    if (at - (this.#arrivals.at(-1)?.at ?? at) > JUMP) this.#settledAt = at + SETTLE;
    const previous = this.#newest;
    this.previous = previous;
    this.#newest = Math.max(this.#newest, tick);
    this.#arrivals = this.#arrivals.filter((arrival) => arrival.at > at - WINDOW).slice(1 - MAX_ARRIVALS);
    this.#arrivals.push({ at, lag: at - tick * this.tickTime });
    const lags = this.#arrivals.map(({ lag }) => lag).sort((a, b) => a - b);
    this.#earliest = lags[0] ?? 0;
    this.#jitter = Math.min(MAX_JITTER, (lags[Math.floor(0.95 * (lags.length - 1))] ?? 0) - this.#earliest);

    const error = this.#earliest + this.delay - this.#drawLag;
    if (error < -JUMP || (error > JUMP && at >= this.#settledAt)) this.#jump();

    const start = previous ? Math.min(this.drawTick(), tick - this.interval) : 0;
    if (start > previous) this.#catchUp = { from: previous, start, to: tick };
  }

  /** The fractional tick at which to draw others. It never goes back. */
  drawTick() {
    this.#advanceDrawn();
    return this.#drawn;
  }

  /** This is kept out of drawTick so that V8 inlines drawTick, and then need not allocate the fraction that it returns. */
  #advanceDrawn() {
    const time = Math.min(this.#advance() - this.#drawLag, this.#newest * this.tickTime + MAX_AHEAD);
    this.#drawn = Math.max(this.#drawn, time / this.tickTime);
  }

  /**
   * What a command or an input says of the moment that is drawn, in 256ths of a tick. While no snapshot
   * arrives, the draw tick runs on, but entities stand as the last one left them, and then catch up.
   */
  seen() {
    const { from, start, to } = this.#catchUp;
    const tick = Math.min(this.drawTick(), this.#newest);
    const shown = tick < to ? from + ((to - from) * (tick - start)) / (to - start) : tick;
    return Math.round(shown * 256);
  }

  /** The round trip, in ticks. */
  get roundTrip() {
    return this.#rtt() / this.tickTime;
  }

  /**
   * Counts ticks at the server's pace. A report sent as it passes a whole number lands midway between two
   * ticks, where jitter is least likely to give one tick two reports and the next none.
   */
  sendTick() {
    return (this.#advance() - this.#sendLag) / this.tickTime;
  }

  /** Milliseconds until the send tick passes a whole number. */
  untilSendTick() {
    const tick = this.sendTick();
    return (Math.floor(tick) + 1 - tick) * this.tickTime;
  }

  get #lead() {
    return this.#rtt() + this.tickTime / 2;
  }

  #jump() {
    this.#drawLag = this.#earliest + this.delay;
    this.#sendLag = this.#earliest - this.#lead;
  }

  #advance() {
    const now = this.#now();
    const reach = (now - this.#at) * SLEW;
    this.#at = now;
    this.#drawLag = approach(this.#drawLag, this.#earliest + this.delay, reach);
    this.#sendLag = approach(this.#sendLag, this.#earliest - this.#lead, reach);
    return now;
  }
}

/**
 * @param {number} value
 * @param {number} target
 * @param {number} reach
 */
export const approach = (value, target, reach) => value + Math.max(-reach, Math.min(reach, target - value));
