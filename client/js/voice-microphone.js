import { VicinityError } from "./errors.js";

/**
 * True for the default device, false for none, constraints such as `{deviceId}`, or a track that the page has made.
 * @typedef {boolean | MediaTrackConstraints | MediaStreamTrack} MicrophoneRequest
 */

const SPEECH = { echoCancellation: true, noiseSuppression: true, autoGainControl: true };

/** Holds the track that is sent. It stops the tracks that it has opened itself, but never one that the page gave it. */
export class Microphone {
  /** @type {MediaStreamTrack | undefined} */
  track;
  /** @type {VicinityError | undefined} */
  error;
  #release = () => {};
  /** Counts the calls of `set`, of which the last wins. */
  #calls = 0;
  /** Whether the last of them still waits for the browser. */
  #opening = false;
  #changed;

  /** @param {() => void} changed */
  constructor(changed) {
    this.#changed = changed;
  }

  /**
   * If the new device fails, the old one stays open.
   * @param {MicrophoneRequest} request
   */
  async set(request) {
    const call = ++this.#calls;
    this.#opening = false;
    if (!request || request instanceof MediaStreamTrack) {
      this.#use(request || undefined, undefined);
      return;
    }
    const constraints = request === true ? {} : request;
    this.#opening = true;
    try {
      const track = await open(constraints);
      if (call !== this.#calls) return track.stop();
      this.#opening = false;
      this.#use(track, constraints);
    } catch (cause) {
      if (call !== this.#calls) return;
      const error = explain(cause);
      this.#opening = false;
      this.error = error;
      this.#changed();
      throw error;
    }
  }

  /**
   * @param {MediaStreamTrack | undefined} track
   * @param {MediaTrackConstraints | undefined} constraints Undefined if the track is the page's.
   */
  #use(track, constraints) {
    if (track !== this.track) {
      this.#release();
      const ended = () => void this.#lost(constraints);
      track?.addEventListener("ended", ended);
      this.#release = () => {
        track?.removeEventListener("ended", ended);
        if (constraints) track?.stop();
      };
    }
    this.track = track;
    this.error = undefined;
    this.#changed();
  }

  /**
   * Goes on with the default device when one is unplugged. A track also ends when the player takes back the permission,
   * and in some browsers when the page opens another, and then nothing is opened.
   * @param {MediaTrackConstraints | undefined} constraints
   */
  async #lost(constraints) {
    const call = this.#calls;
    this.#use(undefined, undefined);
    if (!constraints || this.#opening) return;
    const permission = await navigator.permissions?.query({ name: "microphone" }).catch(() => undefined);
    if (call !== this.#calls) return;
    if (permission?.state === "granted") {
      // A failure is in `error`.
      await this.set({ ...constraints, deviceId: undefined }).catch(() => {});
    } else {
      this.error = new VicinityError("microphone_denied", "the browser has closed the microphone");
      this.#changed();
    }
  }
}

/**
 * @param {MediaTrackConstraints} constraints
 * @returns {Promise<MediaStreamTrack>}
 */
async function open({ deviceId, ...constraints }) {
  if (!navigator.mediaDevices) throw new Error("browsers offer it only to pages on https or localhost");
  // Without `exact`, the browser may open another device.
  const device = deviceId ? { deviceId: typeof deviceId === "string" ? { exact: deviceId } : deviceId } : {};
  const stream = await navigator.mediaDevices.getUserMedia({ audio: { ...SPEECH, ...constraints, ...device } });
  return /** @type {MediaStreamTrack} */ (stream.getAudioTracks()[0]);
}

/** @param {unknown} failure */
function explain(failure) {
  const { name, message } = /** @type {Error} */ (failure);
  if (name === "NotAllowedError") {
    return new VicinityError(
      "microphone_denied",
      "the microphone is not allowed; the browser's site settings can allow it",
    );
  }
  if (name === "NotFoundError" || name === "OverconstrainedError") {
    return new VicinityError("microphone_missing", "no such microphone was found");
  }
  return new VicinityError("microphone_unavailable", `the microphone cannot be opened: ${message}`);
}
