const ITEM = "vicinity.guestKeys";

/**
 * The guest keys of one tab. sessionStorage carries them over a reload, but is also copied into a duplicated
 * tab, so the keys are in it only while no page is showing.
 */
export class GuestKeys {
  /** @type {string[]} */
  #keys = [];
  /** @type {Set<string>} */
  #inUse = new Set();

  /** @param {Pick<Window, "sessionStorage" | "addEventListener">} page */
  constructor(page) {
    const withStorage = (/** @type {(storage: Storage) => void} */ use) => {
      try {
        use(page.sessionStorage);
      } catch {
        // Storage is missing, forbidden or damaged, and keys last as long as the page.
      }
    };
    const takeOut = (/** @type {Storage} */ storage) => {
      this.#keys = [...new Set([...this.#keys, ...(storage.getItem(ITEM)?.match(/\w{32}/g) ?? [])])];
      storage.removeItem(ITEM);
    };
    const putBack = (/** @type {Storage} */ storage) => {
      // Another frame of this tab may have put its own back already.
      takeOut(storage);
      if (this.#keys.length) storage.setItem(ITEM, this.#keys.join(" "));
    };
    withStorage(takeOut);
    page.addEventListener?.("pageshow", () => withStorage(takeOut));
    page.addEventListener?.("pagehide", () => withStorage(putBack));
  }

  /** @returns {{key: string, release: () => void}} The oldest key that no open client has. */
  claim() {
    const key = this.#keys.find((known) => !this.#inUse.has(known)) ?? this.#create();
    this.#inUse.add(key);
    return { key, release: () => void this.#inUse.delete(key) };
  }

  #create() {
    const key = Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) =>
      byte.toString(16).padStart(2, "0"),
    ).join("");
    this.#keys.push(key);
    return key;
  }
}
