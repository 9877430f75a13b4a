// What is in the store: saved rooms, and deliveries that are stuck. Each item costs a read, so they load only when asked to.

import { get, post } from "./api.js";
import { ask } from "./dialog.js";
import { element, List, write } from "./dom.js";
import { countOf, dateAndTime } from "./format.js";

/** @import { Row } from "./dom.js" */
/** @import { Question } from "./dialog.js" */

/**
 * @typedef {{ id: string, type: string, open: boolean, lastUsed?: string }} SavedRoom
 * @typedef {{ room?: string, player?: string }} Address
 * @typedef {{
 *   id: string, state: "outbound" | "returning" | "kept", from: Address, to: Address, sent: string,
 *   deliveries: { name: string, value: unknown, refusals?: { message: string }[] }[],
 * }} Parcel
 */

/**
 * Shows a listing a page at a time, in the elements whose ids start with its route.
 * @template {{ id: string }} Item
 * @param {object} listing
 * @param {string} listing.route
 * @param {(page: any) => Item[]} listing.itemsOf
 * @param {(item: Item) => Row} listing.rowOf
 * @param {(item: Item) => Question} listing.questionOf What a click on an item asks.
 * @param {(problem: string) => Question | undefined} [listing.questionOfDamaged] What a click on a damaged one asks.
 */
function connectListing({ route, itemsOf, rowOf, questionOf, questionOfDamaged }) {
  /** @type {{ items: Item[], after: string, next?: string }} */
  let shown = { items: [], after: "" };
  const list = new List(route, pick, Number.POSITIVE_INFINITY);

  /** @param {string} key An item's id, or the server's words for one that is damaged. */
  function pick(key) {
    const item = shown.items.find(({ id }) => id === key);
    const question = item ? questionOf(item) : questionOfDamaged?.(key);
    if (!question) return;
    ask({ ...question, act: (answer) => question.act(answer).finally(() => load(shown.after)) });
  }

  /** @param {string} after */
  async function load(after) {
    const summary = element(`${route}-summary`);
    try {
      const page = await get(route, { after });
      shown = { items: itemsOf(page), after, next: page.next };
      /** @type {string[]} */
      const damaged = page.damaged;
      const damagedRows = damaged.map((note) => ({ key: note, name: "Damaged", note, unwell: true }));
      list.show([...damagedRows, ...shown.items.map(rowOf)], "");
      const time = new Date().toLocaleTimeString("en", { timeStyle: "short" });
      const amount = `${shown.items.length || "None"} found${after || page.next ? " on this page" : ""}`;
      write(summary, `${amount}${damaged.length > 0 ? `, and ${damaged.length} damaged` : ""}, as of ${time}`);
    } catch (error) {
      list.markStale();
      write(summary, /** @type {Error} */ (error).message);
    }
    element(`${route}-next`).hidden = !shown.next;
  }

  element(`${route}-refresh`).onclick = () => load("");
  element(`${route}-next`).onclick = () => load(shown.next ?? "");
  load("");
}

export function connectSavedRooms() {
  connectListing({
    route: "saved-rooms",
    itemsOf: (page) => /** @type {SavedRoom[]} */ (page.rooms),
    rowOf: ({ id, type, open, lastUsed }) => ({
      key: id,
      name: id,
      note: `${type} · ${open ? "open" : `closed${lastUsed ? ` ${dateAndTime(lastUsed)}` : ""}`}`,
    }),
    questionOf: ({ id }) => ({
      question: `Delete ${id}?`,
      detail: "Its saved state is erased for good, and anyone in it has to leave. Type its id to go on.",
      verb: "Delete",
      typed: true,
      async act(typed) {
        if (typed !== id.trim()) throw new Error("That is not the room's id, so nothing was deleted.");
        await post("delete-room", { room: id });
        return `Deleted ${id}.`;
      },
    }),
  });
}

/** A delivery that is still on its way after this many milliseconds counts as stuck. */
const STUCK_AFTER = 60_000;
const PARCEL_STATES = { outbound: "still on its way", returning: "still on its way back", kept: "refused and kept" };

/** @param {Parcel} parcel */
const isStuck = ({ state, sent }) => state === "kept" || Date.now() - Date.parse(sent) > STUCK_AFTER;

/** @param {Parcel} parcel */
function titleOf({ deliveries, from, to }) {
  const what = deliveries.length === 1 ? deliveries[0].name : countOf(deliveries.length, "item");
  return `${what} from ${from.player ?? from.room} to ${to.player ?? to.room}`;
}

/**
 * A damaged parcel's id may be lost, so it goes by its key in the store, which the server's words include.
 * @param {string} problem
 * @returns {Question | undefined}
 */
function askToDeleteDamaged(problem) {
  const key = /\bparcel\.[0-9a-f]{32}\b/.exec(problem)?.[0];
  if (!key) return undefined;
  return {
    question: "Delete a damaged delivery?",
    detail: `It cannot be read or sent, and what it carries is erased with it. The store says: ${problem}.`,
    verb: "Delete",
    act: () => post("delete-parcel", { parcel: key }).then(() => "Deleted."),
  };
}

export function connectDeliveries() {
  connectListing({
    route: "deliveries",
    itemsOf: (page) => /** @type {Parcel[]} */ (page.parcels).filter(isStuck),
    questionOfDamaged: askToDeleteDamaged,
    rowOf(parcel) {
      const refusal = parcel.deliveries[0]?.refusals?.[0]?.message;
      const facts = [PARCEL_STATES[parcel.state], `sent ${dateAndTime(parcel.sent)}`, refusal];
      return { key: parcel.id, name: titleOf(parcel), note: facts.filter(Boolean).join(" · ") };
    },
    questionOf(parcel) {
      const contents = parcel.deliveries.map(({ name, value }) => `${name} ${JSON.stringify(value)}`).join(", ");
      const retried =
        parcel.state === "kept" ? "" : "The server still tries it. Only one that is kept can be changed. ";
      return {
        question: titleOf(parcel),
        detail: `${retried}It carries ${contents}.`,
        verb: "Confirm",
        choices: { "resend-parcel": "Send it again", "delete-parcel": "Delete it, with what it carries" },
        async act(route) {
          await post(route, { parcel: parcel.id });
          return route === "delete-parcel"
            ? "Deleted."
            : "It is on its way again. Refresh to see whether it comes back.";
        },
      };
    },
  });
}
