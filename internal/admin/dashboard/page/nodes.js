// The list of nodes, and the one that is picked.

import { get } from "./api.js";
import { input, List } from "./dom.js";
import { countOf, duration } from "./format.js";
import { NodeView } from "./node.js";

/** @import { Node } from "./api.js" */

/** @param {Node} node */
const answers = (node) => node.state !== "silent" && node.state !== "lost";

/** @param {Node} node */
function noteOf({ state, problem, rooms, players, silentSeconds }) {
  const load = `${countOf(rooms, "room")} · ${countOf(players, "player")}`;
  const silence = silentSeconds ? ` for ${duration(silentSeconds)}` : "";
  return {
    ready: load,
    unready: `unready: ${problem} · ${load}`,
    draining: rooms > 0 ? `draining · still has ${load}` : "drained",
    isolated: `cannot reach NATS · ${load}`,
    silent: `silent${silence} · had ${load}`,
    lost: `lost${silence} · had ${load}`,
  }[state];
}

/**
 * Says what is wrong with the nodes, if anything.
 * @param {Node[]} nodes
 */
function troubleOf(nodes) {
  const [own] = nodes;
  if (own.state === "isolated") return `${own.name} cannot reach NATS, so it can neither save nor hear other nodes`;
  const unwell = nodes.filter((node) => node.state !== "ready");
  if (unwell.length > 3) return `${unwell.length} of ${nodes.length} nodes are not ready`;
  const words = unwell.map(({ name, state, problem }) => `${name} is ${state}${problem ? `: ${problem}` : ""}`);
  return words.join(" · ") || undefined;
}

export class NodeList {
  /** @type {Node[]} */
  all = [];
  /**
   * Only the operator changes which node this is, even when it has gone.
   * @type {Node | undefined}
   */
  picked;
  #view = new NodeView();
  #list;

  /** @param {() => void} changed Is called when another node is picked. */
  constructor(changed) {
    this.#list = new List("nodes", (id) => {
      this.picked = this.all.find((node) => node.id === id) ?? this.picked;
      this.#view.clear("");
      this.#show();
      changed();
    });
  }

  /** Returns what is wrong, if anything. */
  async refresh() {
    try {
      this.all = (await get("health")).nodes;
    } catch (error) {
      input("drain").disabled = true;
      this.#list.markStale();
      throw error;
    }
    this.picked = this.all.find((node) => node.id === this.picked?.id) ?? this.picked ?? this.all[0];
    this.#show();
    return troubleOf(this.all);
  }

  /** @returns {Promise<undefined>} */
  async refreshFigures() {
    const node = this.picked;
    if (!node || !this.all.includes(node) || !answers(node)) return;
    // The list says what is wrong with a node, so a failure here needs only to take the old figures away.
    const status = await get("status", { node: node.id }).catch(() => undefined);
    if (this.picked?.id !== node.id) return;
    if (status) this.#view.show(status);
    else this.#view.clear(`${node.name} does not answer`);
  }

  #show() {
    const { picked } = this;
    if (!picked) return;
    const rows = this.all.map((n) => ({ key: n.id, name: n.name, note: noteOf(n), unwell: n.state !== "ready" }));
    const gone = !this.all.includes(picked);
    if (gone) rows.push({ key: picked.id, name: picked.name, note: "has stopped or restarted", unwell: true });
    this.#list.show(rows, picked.id);
    if (gone || !answers(picked)) this.#view.clear(`${picked.name} ${gone ? "has gone" : "does not answer"}`);
    input("drain").disabled = gone || !answers(picked);
  }
}
