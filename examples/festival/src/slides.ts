// What the screen can show. The room's props hold only a slide's number, and the time of the fireworks.

import type { FestivalRoom } from "./festival";

export const SLIDES = [
  { title: "WELCOME", text: "Grab a glowstick. Ride the lift.", color: "#c2189b" },
  { title: "JUST YAML", text: "This world has no server code", color: "#0b7f8f" },
  { title: "ONE CLOCK", text: "Every screen is on the same beat", color: "#d9541e" },
  { title: "YOUR TURN", text: "Copy this folder, and make it yours", color: "#4338ca" },
];

/** How long the screen counts down to the fireworks, in milliseconds. */
export const COUNTDOWN = 5000;

/** Returns the index of the slide that is showing, or of one some steps from it. They go round. */
export function slideIndex(room: FestivalRoom, steps = 0): number {
  const { slide } = room.props;
  const showing = typeof slide === "number" && SLIDES[slide] ? slide : 0;
  return (showing + steps + SLIDES.length) % SLIDES.length;
}

/** Returns the milliseconds since the fireworks began. That is negative during the countdown. */
export function sinceFireworks(room: FestivalRoom): number {
  const { fireworksAt } = room.props;
  return typeof fireworksAt === "number" ? room.time - fireworksAt : Infinity;
}
