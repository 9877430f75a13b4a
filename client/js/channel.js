/** @import { Platform } from "./platform.js" */

/**
 * @typedef {object} ChannelHost
 * @property {(sdp: string) => Promise<string>} exchange Trades an offer for an answer.
 * @property {(datagram: Uint8Array) => void} receive Given probes too.
 * @property {(size: number) => void} sent
 */

const PROBE = Uint8Array.of(0);
// Times in milliseconds.
const PROBE_AFTER = 250;
const QUIET_AFTER = 800;
/** A channel that has not opened, or answered a probe, for this long is replaced. */
const DEAD_AFTER = 10_000;
const FIRST_PAUSE = 5000;
const LONGEST_PAUSE = 60_000;
/** With more bytes than this waiting to leave, another datagram would only be stale. */
export const MAX_BUFFERED = 4096;

/** The WebRTC data channel of one connection: opens it, watches that it delivers, and replaces it. */
export class Channel {
  /** @type {{peer: RTCPeerConnection, channel: RTCDataChannel} | undefined} */
  #current;
  #heardAt = Number.NEGATIVE_INFINITY;
  #probedAt = Number.NEGATIVE_INFINITY;
  /**
   * Since when an answer has been owed. Silence alone proves nothing, as a hidden tab seldom probes.
   * @type {number | undefined}
   */
  #askedAt;
  #offerAt = Number.NEGATIVE_INFINITY;
  #pause = FIRST_PAUSE;
  #host;
  #platform;
  #iceServers;

  /**
   * @param {ChannelHost} host
   * @param {Platform} platform
   * @param {RTCIceServer[]} iceServers
   */
  constructor(host, platform, iceServers) {
    this.#host = host;
    this.#platform = platform;
    this.#iceServers = iceServers;
  }

  /** Whether datagrams should go this way. */
  get live() {
    return this.#platform.now() - this.#heardAt < QUIET_AFTER;
  }

  step() {
    const now = this.#platform.now();
    if (!this.#current) {
      if (now >= this.#offerAt) void this.#offer();
    } else if (now - (this.#askedAt ?? now) >= DEAD_AFTER) {
      this.close();
    } else if (
      this.#current.channel.readyState === "open" &&
      now - Math.max(this.#heardAt, this.#probedAt) >= PROBE_AFTER
    ) {
      this.#probedAt = now;
      this.#askedAt ??= now;
      this.send(PROBE);
    }
  }

  /**
   * @param {Uint8Array} datagram
   * @returns {boolean} False if it was skipped.
   */
  send(datagram) {
    const channel = this.#current?.channel;
    if (channel?.readyState !== "open" || channel.bufferedAmount > MAX_BUFFERED) return false;
    try {
      channel.send(/** @type {Uint8Array<ArrayBuffer>} */ (datagram));
    } catch {
      // The transport can fail before readyState says so.
      return false;
    }
    this.#host.sent(datagram.length);
    return true;
  }

  /** Ends the channel. A later step offers another. */
  close() {
    const peer = this.#current?.peer;
    this.#current = undefined;
    this.#heardAt = Number.NEGATIVE_INFINITY;
    this.#offerAt = this.#platform.now() + this.#pause;
    this.#pause = Math.min(2 * this.#pause, LONGEST_PAUSE);
    peer?.close();
  }

  async #offer() {
    /** @type {RTCPeerConnection | undefined} */
    let peer;
    const mine = () => this.#current?.peer === peer;
    try {
      peer = this.#platform.peer({ iceServers: this.#iceServers });
      const channel = peer.createDataChannel("vicinity", {
        negotiated: true,
        id: 0,
        ordered: false,
        maxRetransmits: 0,
      });
      this.#current = { peer, channel };
      this.#askedAt = this.#platform.now();
      channel.binaryType = "arraybuffer";
      channel.onopen = () => mine() && this.step();
      channel.onclose = () => mine() && this.close();
      channel.onmessage = ({ data }) => mine() && this.#receive(data);
      peer.onconnectionstatechange = () => mine() && peer?.connectionState === "failed" && this.close();
      const offer = await peer.createOffer();
      await peer.setLocalDescription(offer);
      if (mine()) await peer.setRemoteDescription({ type: "answer", sdp: await this.#host.exchange(offer.sdp ?? "") });
    } catch {
      // No WebRTC here, or the server refused: play goes on over the WebSocket.
      if (mine()) this.close();
    }
  }

  /** @param {unknown} data */
  #receive(data) {
    if (!(data instanceof ArrayBuffer)) return;
    this.#heardAt = this.#platform.now();
    this.#askedAt = undefined;
    this.#pause = FIRST_PAUSE;
    this.#host.receive(new Uint8Array(data));
  }
}
