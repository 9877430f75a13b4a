// Everyone listens from the start. The microphone is opened only by its button.

import { byId, inputById } from "./panel.js";

/** @import { Room, VicinityError } from "/sdk/vicinity.js" */
/** @import { View } from "./view.js" */

/** The pauses between attempts to connect, in milliseconds. */
const FIRST_PAUSE = 2000;
const LONGEST_PAUSE = 60_000;
/** Trying again does not help with these: the server or the browser has no voice. */
const FINAL_CODES = ["not_allowed", "voice_unsupported"];

/**
 * Tries until voice connects. From then on, the SDK reconnects by itself.
 * @param {Room} room
 * @param {HTMLElement} note Shows why an attempt has failed.
 */
async function connectVoice(room, note) {
  for (let pause = FIRST_PAUSE; !room.closed; pause = Math.min(2 * pause, LONGEST_PAUSE)) {
    try {
      return await room.voice();
    } catch (thrown) {
      const error = /** @type {VicinityError} */ (thrown);
      note.textContent = `No voice: ${error.message}.`;
      if (FINAL_CODES.includes(error.code)) break;
    }
    await new Promise((resolve) => setTimeout(resolve, pause));
  }
  return undefined;
}

/** @type {(room: Room, view: View) => Promise<void>} */
export async function listen(room, view) {
  const [button, note] = [inputById("microphone"), byId("voice-note")];
  const voice = await connectVoice(room, note);
  if (!voice) return;

  const explain = () => {
    if (voice.error) return `No voice: ${voice.error.message}.`;
    if (voice.microphoneError) return `Others cannot hear you: ${voice.microphoneError.message}.`;
    if (voice.silenced) return "You have been muted.";
    return voice.autoplayBlocked ? "Click anywhere to hear others." : "";
  };
  const show = () => {
    button.textContent = voice.microphone ? "Mic on" : "Mic off";
    button.setAttribute("aria-pressed", String(Boolean(voice.microphone)));
    button.disabled = voice.state === "closed";
    note.textContent = explain();
  };
  voice.on("change", show);
  // This page joins no other room, so a player who is put out of this one has no use for an open microphone.
  room.on("close", () => voice.close());
  if (room.closed) voice.close();
  voice.on("speaking", (speaking) => {
    view.speaking = speaking;
  });
  button.onclick = () => {
    button.blur();
    // A refusal shows as microphoneError.
    voice.setMicrophone(!voice.microphone).catch(() => {});
  };
  show();
}
