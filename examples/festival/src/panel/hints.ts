// Says how many are here, and what there is to do where the player stands.

import { distance, type FestivalRoom, LANDING, mayEnter, otherPlayers, zoneAt } from "../festival";
import { SLIDES, slideIndex } from "../slides";
import { byId, refreshOften, setText } from "./dom";

const WALKING = matchMedia("(pointer: coarse)").matches
  ? "Tap or hold where you want to go."
  : "Walk with the arrows, or click. E picks up and throws, F dances, T chats.";
const CLOSED = { stage: "The stage is for the performer.", lounge: "The lounge is for VIPs." };

export function showHints(room: FestivalRoom): void {
  refreshOften(() => {
    setText(byId("hint"), hint(room));
    // The view's radius covers the whole field, so each other player is either an entity or in the crowd.
    const players = 1 + otherPlayers(room).length + room.crowd.count;
    setText(byId("headcount"), `${players} here`);
  });
}

function hint(room: FestivalRoom): string {
  if (room.self.parent) return "You are on the lift. Enjoy the view!";
  if (room.zone === "stage") {
    return `You are on stage, for all to see and hear. The screen says ${SLIDES[slideIndex(room)].title}.`;
  }
  if (room.zone === "lounge") return "You are in the VIP lounge. What is said here stays here.";
  if (distance(room.self.position, LANDING) < 5) return "Stand in the ring, and the balloon lifts you.";
  const ahead = zoneAt(room, room.self.position, 2);
  return ahead && !mayEnter(room.self, ahead) ? CLOSED[ahead] : WALKING;
}
