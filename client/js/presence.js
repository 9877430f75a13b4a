import { difference, patched } from "./props.js";

/** @import { Operation } from "./decode.js" */
/** @import { Emitter } from "./emitter.js" */
/** @import { Player, Props, RosterEntry } from "./types.js" */

/** What a player knows of the room beyond its view: props, host, roster and zone. */
export class Presence {
  /** @type {Props} */
  props = {};
  host = "";
  /** @type {Map<string, RosterEntry>} */
  roster = new Map();
  zone = "";
  /** @type {Map<string, Player>} */
  zoneMembers = new Map();
  #zoneChanged = false;
  #events;

  /** @param {Pick<Emitter, "emit">} events */
  constructor(events) {
    this.#events = events;
  }

  /** @param {Operation} operation Ignored unless it is about one of these. */
  apply(operation) {
    switch (operation.op) {
      case "roomProps":
        this.props = patched(this.props, operation.patch);
        this.#events.emit("roomProps", operation.patch);
        break;
      case "host":
        if (this.host === operation.id) break;
        this.host = operation.id;
        this.#events.emit("host", this.host);
        break;
      case "roster": {
        const { id, name, zone, present } = operation;
        const entry = (!present && this.roster.get(id)) || { id, name, zone };
        if (present) this.roster.set(id, entry);
        else this.roster.delete(id);
        this.#events.emit("roster", entry, present);
        break;
      }
      case "zone":
        this.zone = operation.name;
        this.zoneMembers.clear();
        this.#zoneChanged = true;
        break;
      case "zoneMember":
        if (operation.present) this.zoneMembers.set(operation.id, { id: operation.id, name: operation.name });
        else this.zoneMembers.delete(operation.id);
        this.#zoneChanged = true;
        break;
    }
  }

  /** Announces a change of zone, once all its members are known. */
  settle() {
    if (!this.#zoneChanged) return;
    this.#zoneChanged = false;
    this.#events.emit("zone", this.zone, this.zoneMembers);
  }

  /**
   * Takes the first frame of an attachment, and announces only how it differs from what was known.
   * @param {Operation[]} operations
   */
  restate(operations) {
    const now = new Presence({ emit: () => false });
    for (const operation of operations) now.apply(operation);

    const patch = difference(this.props, now.props);
    if (patch) this.apply({ op: "roomProps", patch });
    this.apply({ op: "host", id: now.host });
    for (const entry of this.roster.values()) {
      if (!now.roster.has(entry.id)) this.apply({ op: "roster", present: false, ...entry });
    }
    for (const entry of now.roster.values()) {
      if (difference(this.roster.get(entry.id) ?? {}, entry)) this.apply({ op: "roster", present: true, ...entry });
    }
    const members = (/** @type {Presence} */ presence) => Object.fromEntries(presence.zoneMembers);
    if (this.zone !== now.zone || difference(members(this), members(now))) {
      this.apply({ op: "zone", name: now.zone });
      for (const member of now.zoneMembers.values()) this.apply({ op: "zoneMember", present: true, ...member });
    }
    this.settle();
  }
}
