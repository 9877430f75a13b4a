import assert from "node:assert/strict";
import { test } from "node:test";
import { VicinityError } from "../errors.js";
import { explain, WORDS } from "../status-words.js";

const words = (...error) => explain(new VicinityError(...error), WORDS);

test("the server's messages give way to words for players, and a game's own stay", () => {
  assert.equal(words("resume_failed", "no seat is held for that secret"), "The connection to the game was lost.");
  assert.equal(words("resume_failed", "no seat is held for that secret", "chat"), WORDS.labelUnconfirmed);
  assert.equal(words("out_of_reach", "objects.ball.reach of room type hall is 3"), "That is too far away.");
  assert.equal(words("taken", "another player has entity 7"), "Someone else has that.");
  assert.equal(words("not_it", "You are not It. Run!", "grab"), "You are not It. Run!");
  assert.equal(words("refused", "The door is shut."), "The door is shut.");
  assert.equal(words("constructor", "Build it first."), "Build it first.");
  assert.equal(words("again", "You have asked already."), "You have asked already.");
});

test("a reason that was written for the player is kept", () => {
  assert.equal(words("kicked", ""), "You were removed from this room.");
  assert.equal(words("room_closed", "Back at noon"), "This room has closed. (Back at noon)");
  assert.equal(words("banned", "for good: spam"), "You are banned. (spam)");
  assert.match(words("muted", "until 2030-06-15T12:00:00Z"), /^You are muted\. Until .*2030.*\.$/);
});
