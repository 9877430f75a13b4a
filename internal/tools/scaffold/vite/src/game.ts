import type { Room } from "@vicinity-runtime/client";

/** What the game sends, for the type checker. Add `messages`, `commands` and `requests` as it grows. */
export interface Courtyard {
  /** A player sets its own hue, so it may be anything. */
  props: { hue: unknown };
}

export type CourtyardRoom = Room<Courtyard>;
