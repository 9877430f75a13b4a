// Chat needs no Go: config.yaml declares the channel "world", and allows whispers. Both reach every room.

import type { Player } from "@vicinity-runtime/client";
import { button, byId, element, onSubmit } from "../dom";
import { type Session, status } from "../session";
import { markUnread } from "./tabs";

const MAX_LINES = 100;
const MAX_LENGTH = 200;
const TICKER_MS = 8000;

export function setUpChat(session: Session): void {
  const { client } = session;
  const lines = byId("lines");
  const words = byId<HTMLInputElement>("words");
  let recipient: Player | undefined;
  let tickerTimer: number | undefined;

  function whisperTo(player: Player | undefined): void {
    recipient = player?.id === client.player.id ? undefined : player;
    byId("whispering").hidden = !recipient;
    byId("whispering").textContent = `✕ ${recipient?.name}`;
    words.placeholder = recipient ? "Whisper" : "Say to everyone";
    words.focus();
  }

  /** A tap on the label starts a whisper to that player. */
  function addLine(label: string, player: Player, text: string, className: string): void {
    const name = button(`${label}:`, () => whisperTo(player));
    lines.append(element("li", { className }, name, text));
    if (lines.children.length > MAX_LINES) lines.children[0].remove();
    lines.scrollTop = lines.scrollHeight;

    byId("ticker").textContent = `${label}: ${text}`;
    clearTimeout(tickerTimer);
    tickerTimer = setTimeout(() => byId("ticker").replaceChildren(), TICKER_MS);
  }

  client.onMessage("chat", (text, from, channel) => {
    if (typeof text !== "string") return;
    addLine(channel ? from.name : `${from.name} whispers`, from, text.slice(0, MAX_LENGTH), channel ? "" : "whisper");
    markUnread("chat");
  });
  client.subscribe("world").catch((error) => status.fail(error));

  // A line shows as said only once the server has taken it. Until then it stays in the field.
  onSubmit("say", async () => {
    if (words.readOnly) return;
    const text = words.value;
    const to = recipient;
    words.readOnly = true;
    const sent = await session.attempt(() =>
      to ? client.sendTo(to.id, "chat", text) : client.publish("world", "chat", text),
    );
    words.readOnly = false;
    if (!sent) return;
    words.value = "";
    // A channel echoes to its sender, and a whisper does not.
    if (to) addLine(`To ${to.name}`, to, text, "whisper");
  });

  byId("whispering").onclick = () => whisperTo(undefined);
  // The list changes size when its panel opens, the phone turns, or the status bar takes some space.
  new ResizeObserver(() => {
    lines.scrollTop = lines.scrollHeight;
  }).observe(lines);
}
