/** How many streams are remembered. Beyond it, the oldest is forgotten. */
const MAX_STREAMS = 1024;
/** For how many milliseconds after a loss messages are dropped. Later on, an old one is history that game code has asked for. */
const REPEAT_TIME = 60_000;

/**
 * Finds the channel messages that a lost feed has brought already. A new feed knows nothing of the last, and its node
 * may hear a message later than the last one did. A stream is the messages that one node publishes to one channel.
 */
export class RepeatFilter {
  /** @type {Map<string, {channel: string, sequence: number}>} The highest sequence number of each stream. */
  #latest = new Map();
  /** The same, as it was when a feed was last lost. */
  #beforeLoss = new Map(this.#latest);
  #lostAt = 0;
  #now;

  /** @param {() => number} now */
  constructor(now) {
    this.#now = now;
  }

  /**
   * Notes a message, and returns whether an earlier feed had got as far.
   * @param {string} channel
   * @param {string | undefined} source
   * @param {number} sequence
   */
  isRepeat(channel, source, sequence) {
    if (!source) return false;
    const stream = `${source} ${channel}`;
    if (sequence > (this.#latest.get(stream)?.sequence ?? 0)) this.#latest.set(stream, { channel, sequence });
    if (this.#latest.size > MAX_STREAMS) {
      const [oldest = ""] = this.#latest.keys();
      this.#latest.delete(oldest);
    }
    return this.#now() - this.#lostAt < REPEAT_TIME && sequence <= (this.#beforeLoss.get(stream)?.sequence ?? 0);
  }

  feedLost() {
    this.#lostAt = this.#now();
    this.#beforeLoss = new Map(this.#latest);
  }

  /**
   * Lets all of a channel's messages through again, for a subscription that asks for its history.
   * @param {string | undefined} channel
   */
  allowHistory(channel) {
    for (const [stream, entry] of this.#beforeLoss) {
      if (entry.channel === channel) this.#beforeLoss.delete(stream);
    }
  }

  /**
   * Drops what is known of a channel that the page has left, so that no loss can cut a later subscription's history.
   * @param {string | undefined} channel
   */
  forget(channel) {
    this.allowHistory(channel);
    for (const [stream, entry] of this.#latest) {
      if (entry.channel === channel) this.#latest.delete(stream);
    }
  }
}
