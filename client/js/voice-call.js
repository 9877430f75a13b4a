import { VicinityError } from "./errors.js";

/** @import { Connection } from "./connection.js" */
/** @import { Platform } from "./platform.js" */

// Times in milliseconds.
/** The server gives up sooner, and sends a hangup. This limit applies if that never arrives. */
const CONNECT_WITHIN = 15_000;
/** Counted from when the browser notices that the link has gone quiet. */
const RECOVER_WITHIN = 10_000;

/** One voice connection, from its offer to its end. It lasts no longer than the WebSocket that it was offered on. */
export class Call {
  /**
   * One for each slot, from the answer on.
   * @type {MediaStream[]}
   */
  streams = [];
  /**
   * Why it has ended.
   * @type {VicinityError | undefined}
   */
  failure;
  /** @type {RTCPeerConnection | undefined} */
  #peer;
  /** @type {RTCRtpSender | undefined} */
  #sender;
  /** @type {MediaStreamTrack | null} */
  #sending = null;
  /** Whether the server has answered. Until then, what it says of voice is about an earlier call. */
  answered = false;
  #deadline;
  #opened = false;
  #closed = false;
  #platform;
  #changed;

  /**
   * @param {Connection} connection
   * @param {number} slots
   * @param {Platform} platform
   * @param {() => void} changed
   */
  constructor(connection, slots, platform, changed) {
    this.connection = connection;
    this.slots = slots;
    this.#platform = platform;
    this.#changed = changed;
    this.#deadline = platform.now() + CONNECT_WITHIN;
    this.#offer().catch((error) => {
      const known = error instanceof VicinityError;
      this.failure ??= known ? error : new VicinityError("voice_unsupported", `the browser's WebRTC failed: ${error}`);
      changed();
    });
  }

  /** Firefox says "disconnected" after one lost check, while the audio goes on. */
  get connected() {
    return this.#opened && !this.failure;
  }

  step() {
    const now = this.#platform.now();
    const state = this.#peer?.connectionState;
    if (state === "connected") {
      this.#opened = true;
      this.#deadline = now + RECOVER_WITHIN;
    } else if (state === "failed" || now >= this.#deadline) {
      this.failAsUnreachable();
    }
  }

  failAsUnreachable() {
    const relayed = this.connection.iceServers.length > 0;
    const cause = relayed ? "directly or by its TURN relays" : "and it has no TURN relay";
    this.failure ??= new VicinityError(
      "voice_unreachable",
      `UDP does not get through to the server's voice port, ${cause}`,
    );
  }

  /** @param {MediaStreamTrack | null} track */
  send(track) {
    if (!this.#sender || track === this.#sending) return;
    this.#sending = track;
    // It fails only once the call is closed.
    this.#sender.replaceTrack(track).catch(() => {});
  }

  close() {
    this.#closed = true;
    this.#peer?.close();
    this.connection.send(JSON.stringify({ type: "hangup" }));
  }

  async #offer() {
    const peer = this.#platform.peer({ iceServers: this.connection.iceServers, bundlePolicy: "max-bundle" });
    this.#peer = peer;
    peer.onconnectionstatechange = this.#changed;
    this.#sender = peer.addTransceiver("audio", { direction: "sendonly" }).sender;
    const slots = Array.from({ length: this.slots }, () => peer.addTransceiver("audio", { direction: "recvonly" }));
    const offer = await peer.createOffer();
    await peer.setLocalDescription(offer);
    if (this.#closed) return;
    /** @type {string} */
    const sdp = await new Promise((resolve, reject) => {
      const answered = (/** @type {import("./connection.js").Control} */ answer) => {
        this.answered = true;
        resolve(answer.sdp);
      };
      this.connection.request({ type: "voice", sdp: offer.sdp }, { resolve: answered, reject });
    });
    await peer.setRemoteDescription({ type: "answer", sdp });
    this.streams = slots.map(({ receiver }) => new MediaStream([receiver.track]));
    this.#changed();
  }
}
