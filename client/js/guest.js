import { TabList } from "./tab.js";

/** The guest keys of one tab. */
export class GuestKeys {
  /** @type {Set<string>} */
  #inUse = new Set();
  #keys;

  /** @param {import("./tab.js").Page} page */
  constructor(page) {
    this.#keys = new TabList(page, "vicinity.guestKeys");
  }

  /** @returns {{key: string, release: () => void}} The oldest key that no open client has. */
  claim() {
    const key = this.#keys.all.find((known) => /^\w{32}$/.test(known) && !this.#inUse.has(known)) ?? this.#create();
    this.#inUse.add(key);
    return { key, release: () => void this.#inUse.delete(key) };
  }

  #create() {
    const key = randomKey();
    this.#keys.add(key);
    return key;
  }
}

/** The lasting keys that could not be stored, by name. */
const unstored = /** @type {Map<string, string>} */ (new Map());

/**
 * Returns a key for the `key` option of `connect`, with which a guest has the same player id on every visit.
 * Where storage is forbidden, as in a sandboxed frame, the key lasts only as long as the page.
 * @param {string} name The item of localStorage to keep the key in, such as "my-game".
 * @returns {string}
 */
export function lastingKey(name) {
  if (typeof name !== "string") throw new TypeError('lastingKey needs the name of an item, such as "my-game"');
  const fresh = unstored.get(name) ?? randomKey();
  try {
    const stored = localStorage.getItem(name);
    if (stored) return stored;
    localStorage.setItem(name, fresh);
  } catch {
    unstored.set(name, fresh);
  }
  return fresh;
}

function randomKey() {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}
