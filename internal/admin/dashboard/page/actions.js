// The buttons. Each asks before it acts, and then says only what is known to have happened.

import { post } from "./api.js";
import { ask } from "./dialog.js";
import { element } from "./dom.js";
import { countOf } from "./format.js";

/** @import { Node, Room } from "./api.js" */
/** @import { Question } from "./dialog.js" */

/**
 * What is on the screen. A button whose subject is missing is hidden or disabled.
 * @typedef {{ nodes: Node[], node?: Node, room?: Room, player?: { id: string, name: string } }} Shown
 */

const MESSAGE = 'Players get it as the message "announcement".';
const REASON = "A reason to give, if you like.";

/** @param {Node} node */
const takesRooms = (node) => node.state === "ready" || node.state === "unready";

/** @type {Record<string, (shown: Shown) => Question | undefined>} */
const ACTIONS = {
  "announce-all": ({ nodes }) => ({
    question: "Announce to every room",
    detail: MESSAGE,
    verb: "Announce",
    typed: true,
    async act(text) {
      await post("announce", { text });
      const lost = nodes.filter((node) => node.state === "lost").map((node) => node.name);
      if (lost.length === 0) return "Announced to every room.";
      return `Announced to the nodes that are running. It did not reach anyone who was on ${lost.join(", ")}.`;
    },
  }),
  announce: ({ room }) =>
    room && {
      question: `Announce to ${room.id}`,
      detail: MESSAGE,
      verb: "Announce",
      typed: true,
      act: (text) => post("announce", { room: room.id, text }).then(() => `Announced to ${room.id}.`),
    },
  kick: ({ room, player }) =>
    room &&
    player && {
      question: `Kick ${player.name}?`,
      detail: REASON,
      verb: "Kick",
      typed: true,
      act: (reason) => post("kick", { room: room.id, player: player.id, reason }).then(() => `Kicked ${player.name}.`),
    },
  close: ({ room }) =>
    room && {
      question: `Close ${room.id}?`,
      detail: REASON,
      verb: "Close",
      typed: true,
      act: (reason) => post("close", { room: room.id, reason }).then(() => `Closed ${room.id}.`),
    },
  move({ room, nodes }) {
    if (!room) return undefined;
    const others = nodes.filter((node) => node.name !== room.node && takesRooms(node));
    const labels = others.map((node) => [node.id, `${node.name} (${countOf(node.players, "player")})`]);
    return {
      question: `Move ${room.id}`,
      detail: `It is on ${room.node}. ${others.length > 0 ? "Its players go with it." : "No other node takes rooms now."}`,
      verb: "Move",
      choices: { "": "The least loaded node", ...Object.fromEntries(labels) },
      act: (node) => post("move", { room: room.id, node: node || undefined }).then(() => `Moved ${room.id}.`),
    };
  },
  drain({ node, nodes }) {
    if (!node) return undefined;
    const alone = !nodes.some((other) => other.id !== node.id && takesRooms(other));
    const rooms = alone ? "No other node can take its rooms, so they stay here." : "Its rooms move to other nodes.";
    const outcome = alone ? "Its rooms stay on it." : "The list of nodes shows the rooms that are left.";
    return {
      question: `Drain ${node.name}?`,
      detail: `${rooms} It is unready until it is restarted, so a load balancer sends it no new players.`,
      verb: "Drain",
      act: () => post("drain", { node: node.id }).then(() => `${node.name} has begun to drain. ${outcome}`),
    };
  },
};

/** @param {() => Shown} shown */
export function connectButtons(shown) {
  for (const [id, describe] of Object.entries(ACTIONS)) {
    element(id).onclick = () => {
      const question = describe(shown());
      if (question) ask(question);
    };
  }
}
