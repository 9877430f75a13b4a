// The Vicinity browser SDK.

import { Client } from "./client.js";
import { expectOneOf } from "./emitter.js";
import { browserPlatform } from "./platform.js";
import { Session } from "./session.js";
import { socketURL } from "./url.js";

export { Entity } from "./entity.js";
export { VicinityError } from "./errors.js";
export { lastingKey } from "./guest.js";
export { Room } from "./room.js";
export { Client };

/** @typedef {import("./types.js").Box} Box */
/** @typedef {import("./walls.js").Cell} Cell */
/** @typedef {import("./types.js").ClientState} ClientState */
/** @typedef {import("./types.js").ConnectOptions} ConnectOptions */
/** @typedef {import("./crowd.js").Crowd} Crowd */
/** @typedef {import("./types.js").Game} Game */
/** @typedef {import("./types.js").Motion} Motion */
/** @typedef {import("./types.js").Player} Player */
/** @typedef {import("./types.js").Pose} Pose */
/** @typedef {import("./types.js").Presence} Presence */
/** @typedef {import("./types.js").RoomConfig} RoomConfig */
/** @typedef {import("./types.js").RoomListing} RoomListing */
/** @typedef {import("./types.js").RosterEntry} RosterEntry */
/** @typedef {import("./types.js").Rotation} Rotation */
/** @typedef {import("./types.js").Transport} Transport */
/** @typedef {import("./types.js").Vec} Vec */
/** @typedef {import("./voice.js").Voice} Voice */
/** @typedef {import("./voice.js").VoiceOptions} VoiceOptions */
/** @typedef {import("./voice.js").VoiceSlot} VoiceSlot */
/** @typedef {import("./walls.js").Walls} Walls */

/**
 * @template {Game} [G=Game]
 * @typedef {import("./types.js").JoinOptions<G>} JoinOptions
 */

/**
 * @template I
 * @typedef {import("./types.js").Prediction<I>} Prediction
 */

// Made on import, so that the tab's guest keys leave its storage before anyone can duplicate it.
const platform = browserPlatform();

/**
 * Connects to a server: the one that served the SDK or, if that is bundled, the page, unless a URL is given.
 * @param {string | URL | ConnectOptions} [url] Or the options.
 * @param {ConnectOptions} [options]
 * @returns {Promise<Client>}
 */
export async function connect(url, options = {}) {
  if (typeof url === "object" && !(url instanceof URL)) return connect(undefined, url ?? options);
  expectOneOf("transport", options.transport ?? "webrtc", ["webrtc", "websocket"]);
  const session = new Session(socketURL(url, globalThis.location?.href, import.meta.url), options, platform);
  await session.open();
  return new Client(session);
}
