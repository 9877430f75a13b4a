// Listens from the start, and opens the microphone only when the player asks.

import type { Voice } from "@vicinity-runtime/client";
import type { Status } from "@vicinity-runtime/client/status";
import type { FestivalRoom } from "../festival";
import type { View } from "../scene/view";
import { byId, refreshOften } from "./dom";

/** Keeps `speaking` filled with the ids of the players who are heard. */
export function setUpVoice(room: FestivalRoom, status: Status, speaking: Set<string>, view: View): void {
  const button = byId("microphone");
  const note = byId("voice-note");

  function follow(voice: Voice): void {
    // Left and right are the camera's, whichever way the player turns.
    refreshOften(() => {
      voice.heading = view.heading;
    });
    const show = () => {
      button.textContent = voice.microphone ? "Mic on" : "Mic off";
      button.setAttribute("aria-pressed", String(Boolean(voice.microphone)));
      button.disabled = voice.state === "closed";
      note.textContent = trouble(voice);
    };
    voice.on("change", show);
    // This page joins no other room, so a player who is put out of this one has no use for an open microphone.
    room.on("close", () => voice.close());
    if (room.closed) voice.close();
    voice.on("speaking", (ids) => {
      speaking.clear();
      for (const id of ids) speaking.add(id);
    });
    button.onclick = () => voice.setMicrophone(!voice.microphone).catch((error) => status.fail(error));
    show();
  }

  async function connect(): Promise<void> {
    button.disabled = true;
    try {
      follow(await room.voice());
    } catch (error) {
      console.warn(error);
      note.textContent = "Voice could not connect. The Mic button tries again.";
      button.onclick = connect;
      button.disabled = false;
    }
  }

  connect();
}

function trouble(voice: Voice): string {
  if (voice.state === "unavailable") return "Voice is reconnecting…";
  if (voice.silenced) return "You are muted, so nobody hears you.";
  return voice.autoplayBlocked && voice.speaking.size > 0 ? "Someone is speaking. Tap anywhere to hear them." : "";
}
