// A page loads this module, and the other voice modules through it, with its first call of room.voice.

import { expectOneOf } from "./emitter.js";
import { VicinityError } from "./errors.js";
import { Voice } from "./voice.js";
import { usualPlayback } from "./voice-playback.js";

/** @import { Platform } from "./platform.js" */
/** @import { Session } from "./session.js" */
/** @import { VoiceOptions } from "./voice.js" */

/** @type {WeakMap<Session, {voice: Voice, ready: Promise<void>}>} */
const opened = new WeakMap();

/**
 * Returns a client's Voice once it is connected, and makes it if there is none.
 * @param {Session} session
 * @param {Platform} platform
 * @param {VoiceOptions} options
 * @returns {Promise<Voice>}
 */
export async function openVoice(session, platform, { microphone, playback = usualPlayback() }) {
  expectOneOf("playback", playback, ["spatial", "flat", "none"]);
  let entry = opened.get(session);
  if (!entry || entry.voice.state === "closed") {
    const voice = new Voice(session, platform, playback);
    entry = { voice, ready: firstConnection(voice) };
    opened.set(session, entry);
  }
  const { voice, ready } = entry;
  // A player with no microphone can still listen, and `microphoneError` says why.
  await Promise.all([ready, microphone !== undefined && voice.setMicrophone(microphone).catch(() => {})]);
  return voice;
}

/**
 * Waits until a voice has connected. If it fails to, this closes it and rejects.
 * @param {Voice} voice
 * @returns {Promise<void>}
 */
function firstConnection(voice) {
  return new Promise((resolve, reject) => {
    const check = () => {
      if (voice.state === "connecting") return;
      off();
      if (voice.state === "connected") return resolve();
      reject(voice.error ?? new VicinityError("closed", "the voice was closed"));
      voice.close();
    };
    const off = voice.on("change", check);
    check();
  });
}
