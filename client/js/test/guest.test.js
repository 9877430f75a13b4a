import assert from "node:assert/strict";
import { test } from "node:test";
import { GuestKeys } from "../guest.js";

function load(items) {
  const page = new EventTarget();
  page.sessionStorage = {
    getItem: (key) => items.get(key) ?? null,
    setItem: (key, value) => items.set(key, value),
    removeItem: (key) => items.delete(key),
  };
  return { keys: new GuestKeys(page), fire: (event) => page.dispatchEvent(new Event(event)) };
}

test("two clients of a page are two guests, and the same two after a reload", () => {
  const storage = new Map();
  const before = load(storage);
  const keys = [before.keys.claim().key, before.keys.claim().key];
  before.fire("pagehide");
  const after = load(storage);
  assert.notEqual(keys[0], keys[1]);
  assert.deepEqual([after.keys.claim().key, after.keys.claim().key], keys);
});

test("a duplicated tab is another guest, also after the page came back from history", () => {
  const storage = new Map();
  const tab = load(storage);
  const first = tab.keys.claim();
  first.release();
  tab.fire("pagehide");
  tab.fire("pageshow");
  assert.notEqual(load(new Map(storage)).keys.claim().key, first.key);
  assert.equal(tab.keys.claim().key, first.key);
});

test("a page without storage still gets keys", () => {
  assert.match(new GuestKeys({}).claim().key, /^[0-9a-f]{32}$/);
});
