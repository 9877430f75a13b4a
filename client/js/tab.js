/** @typedef {Pick<Window, "sessionStorage" | "addEventListener" | "document" | "performance" | "parent">} Page */

/** The most values that are handed on, so that those which no page uses again do not pile up. */
const MAX_VALUES = 256;

/**
 * A list of strings that each page of a tab hands on to the next, but never to a duplicate of the tab.
 *
 * Duplicating a tab copies its sessionStorage. So a page takes the values out of their item while it is showing, and
 * puts them back when it is hidden. A page that crashes or is discarded cannot put them back, so it also keeps them in
 * a backup item. Only a page that was reloaded or restored reads the backup.
 */
export class TabList {
  /** @type {string[]} */
  #values = [];
  #showing = true;
  #page;
  #item;
  #backup;

  /**
   * @param {Page} page
   * @param {string} item
   */
  constructor(page, item) {
    this.#page = page;
    this.#item = item;
    this.#backup = `${item}.spare${framePath(page)}`;
    if (wasRestored(page)) this.#takeOut(this.#backup);
    this.#show();
    page.addEventListener?.("pageshow", () => this.#show());
    page.addEventListener?.("pagehide", () => this.#hide());
  }

  /** @returns {readonly string[]} The oldest first. */
  get all() {
    return this.#values;
  }

  /** @param {string} value It must have no spaces. */
  add(value) {
    this.#values = [...this.#values, value];
    this.#writeBackup();
  }

  /** @param {string} value */
  delete(value) {
    this.#values = this.#values.filter((other) => other !== value);
    this.#writeBackup();
  }

  #show() {
    this.#showing = true;
    this.#takeOut(this.#item);
    this.#writeBackup();
  }

  #hide() {
    this.#showing = false;
    // Another frame of this tab may have put its own back already.
    this.#takeOut(this.#item);
    this.#write(this.#item, this.#values);
    this.#write(this.#backup, []);
  }

  #writeBackup() {
    if (this.#showing) this.#write(this.#backup, this.#values);
  }

  /** @param {string} item */
  #takeOut(item) {
    this.#withStorage((storage) => {
      const stored = storage.getItem(item)?.match(/\S+/g) ?? [];
      this.#values = [...new Set([...this.#values, ...stored])].slice(-MAX_VALUES);
      storage.removeItem(item);
    });
  }

  /**
   * @param {string} item
   * @param {string[]} values
   */
  #write(item, values) {
    this.#withStorage((storage) =>
      values.length ? storage.setItem(item, values.join(" ")) : storage.removeItem(item),
    );
  }

  /** @param {(storage: Storage) => void} use */
  #withStorage(use) {
    try {
      use(this.#page.sessionStorage);
    } catch {
      // Storage is missing, forbidden or full, and the values last as long as the page.
    }
  }
}

/**
 * Whether the page was loaded in the place of one at the same address, which a duplicate never is.
 * @param {Page} page
 */
function wasRestored({ document, performance }) {
  if (!document) return false;
  const [navigation] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
  return ("wasDiscarded" in document && document.wasDiscarded === true) || navigation?.type === "reload";
}

/**
 * Tells apart the frames of a tab, which share its storage.
 * @param {Pick<Window, "parent">} frame
 * @returns {string} Such as ".0.2", and "" for the top one.
 */
function framePath(frame) {
  const { parent } = frame;
  if (!parent || parent === frame) return "";
  const siblings = Array.from({ length: parent.length }, (_, index) => /** @type {unknown} */ (parent[index]));
  return `${framePath(parent)}.${siblings.indexOf(frame)}`;
}
