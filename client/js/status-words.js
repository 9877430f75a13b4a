// What a Status says to players. The server's own messages are written for developers.

/** @import { VicinityError } from "./errors.js" */

const LOST = "The connection to the game was lost.";
const DOWN = "The game cannot be reached right now.";
const BUSY = "The game is busy. Try again in a moment.";
const UNCONFIRMED = "The connection failed, so that may not have gone through.";
const BROKEN = "Something went wrong in the game.";
const TOO_LONG = "That is too long to send.";

/**
 * The labels, and then the words for each error code.
 * @type {Readonly<Record<string, string>>}
 */
export const WORDS = {
  labelConnecting: "Connecting…",
  labelReconnecting: "The connection is lost. Reconnecting…",
  labelOffline: "You are offline, so that was not sent.",
  labelUnconfirmed: UNCONFIRMED,
  labelAgain: "Play again",
  labelDismiss: "OK",
  labelUntil: "Until",

  unreachable: DOWN,
  shutdown: DOWN,
  unavailable: DOWN,
  room_unavailable: DOWN,
  disconnected: LOST,
  timeout: LOST,
  resume_failed: LOST,
  redirected: LOST,
  not_delivered: UNCONFIRMED,
  backlog: "The connection is too slow.",

  overloaded: BUSY,
  too_many_connections: BUSY,
  too_many_rooms: BUSY,
  rate_limited: "That was too fast. Wait a moment.",

  unauthorized: "You could not be signed in.",
  token_failed: "You could not be signed in.",
  bad_name: "That name cannot be used.",
  replaced: "You are playing in another tab, or on another device.",
  kicked: "You were removed from this room.",
  banned: "You are banned.",
  muted: "You are muted.",

  room_closed: "This room has closed.",
  room_not_found: "This room is gone.",
  room_full: "This room is full.",
  room_locked: "This room is locked.",
  room_exists: "That room exists already.",
  bad_room_id: "A room cannot have that name.",
  already_joined: "You are in that room already.",

  not_allowed: "That is not allowed here.",
  out_of_reach: "That is too far away.",
  taken: "Someone else has that.",
  entity_not_found: "That is no longer there.",
  player_not_found: "That player is not here.",
  recipient_busy: "That did not reach everyone whom it was for.",
  too_large: TOO_LONG,
  message_too_large: TOO_LONG,

  bad_version: "This page is out of date.",
  room_failed: BROKEN,
  unreadable: BROKEN,
  unknown_room_type: BROKEN,
  wrong_room_type: BROKEN,
  unknown_command: BROKEN,
  bad_command: BROKEN,
  bad_message: BROKEN,
  too_deep: BROKEN,
};

/** The message of these is a reason that the game or the operator wrote for the player. */
const WITH_REASON = ["kicked", "room_closed"];
/** A command that fails with one of these may have been applied all the same. */
const UNANSWERED = ["timeout", "disconnected", "resume_failed", "unavailable", "shutdown"];

/**
 * @param {Error & Partial<VicinityError>} error
 * @param {Record<string, string>} words
 * @returns {string} The error's own message if there is no text for its code, as with a game's own codes.
 */
export function explain({ code = "", message, command, ban }, words) {
  if (command && UNANSWERED.includes(code)) return words.labelUnconfirmed ?? message;
  if (!Object.hasOwn(words, code)) return message;
  const reason = WITH_REASON.includes(code) && message !== code ? message : ban?.reason;
  const until = ban?.until && `${words.labelUntil} ${ban.until.toLocaleString()}.`;
  return [words[code], until, reason && `(${reason})`].filter(Boolean).join(" ");
}
