import { TabList } from "./tab.js";

/**
 * A seat that the server holds for the next page, and the secret to ask for it with.
 * @typedef {{secret: string, type: string, id: string}} HeldSeat
 */

/**
 * One client's entry in the tab's storage, which tells the next page what seat to ask for.
 * @typedef {object} SeatNote
 * @property {HeldSeat | undefined} inherited What the page before this one left.
 * @property {(seat: HeldSeat | undefined) => void} write Replaces what the next page will find.
 */

/** The seats that the clients of one tab can have back after a reload. */
export class SeatNotes {
  /** @type {Set<string>} */
  #inUse = new Set();
  #notes;

  /** @param {import("./tab.js").Page} page */
  constructor(page) {
    this.#notes = new TabList(page, "vicinity.seats");
  }

  /**
   * @param {string} owner The same for a client and the one that takes its place after a reload.
   * @returns {SeatNote}
   */
  claim(owner) {
    let note = this.#notes.all.find((stored) => !this.#inUse.has(stored) && decode(stored).owner === owner);
    if (note) this.#inUse.add(note);
    const { secret, type, id } = decode(note ?? "");
    return {
      inherited: secret && type && id ? { secret, type, id } : undefined,
      write: (seat) => {
        if (note) {
          this.#notes.delete(note);
          this.#inUse.delete(note);
        }
        note = seat && new URLSearchParams({ owner, ...seat }).toString();
        if (note) {
          this.#notes.add(note);
          this.#inUse.add(note);
        }
      },
    };
  }
}

/** @param {string} note */
const decode = (note) => Object.fromEntries(new URLSearchParams(note));
