// One node's figures, and a chart for each of its groups.

import { element, freshContext, make, showFacts, write } from "./dom.js";
import { bandwidth, count, countOf, milliseconds, percent, roundUp } from "./format.js";

/** @import { Status } from "./api.js" */

/** What a chart spans, in milliseconds. */
const SPAN = 60_000;
/** Rates are taken over this many readings. */
const SMOOTHING = 5;

export class NodeView {
  /** @type {Status[]} */
  #history = [];

  /** @param {string} why What to show in place of the figures. */
  clear(why) {
    this.#history = [];
    element("groups").replaceChildren();
    showFacts("figures", { "No figures": why || "…" });
  }

  /** @param {Status} now */
  show(now) {
    const end = Date.parse(now.time);
    this.#history = [...this.#history.filter((s) => s.node === now.node && end - Date.parse(s.time) <= SPAN), now];
    this.#showFigures(now, this.#history.at(-1 - SMOOTHING) ?? this.#history[0]);

    const figures = element("groups");
    if (figures.children.length !== now.groups.length) {
      figures.replaceChildren(
        ...now.groups.map(() => make("figure", make("figcaption", make("span"), make("small")), make("canvas"))),
      );
    }
    for (const [index, group] of now.groups.entries()) {
      const points = this.#points(index, end);
      const [caption, canvas] = figures.children[index].children;
      write(caption.children[0], `Group ${index} · ${milliseconds(points.at(-1)?.seconds ?? Number.NaN)}`);
      write(caption.children[1], `load ${Math.round(group.load * 100)}% · ${countOf(group.overruns, "overrun")}`);
      drawChart(/** @type {HTMLCanvasElement} */ (canvas), points, 1 / now.tickRate);
    }
  }

  /**
   * @param {Status} now
   * @param {Status} before
   */
  #showFigures(now, before) {
    const seconds = (Date.parse(now.time) - Date.parse(before.time)) / 1000;
    showFacts("figures", {
      Rooms: count(now.rooms),
      "Players on WebRTC": count(now.players.webrtc),
      "Players on WebSocket": count(now.players.websocket),
      "Silent links": now.silentPlayers === undefined ? "–" : count(now.silentPlayers),
      "Round trip": milliseconds(
        (now.roundTripSeconds - before.roundTripSeconds) / (now.roundTrips - before.roundTrips),
      ),
      Loss: percent((now.snapshotsLost - before.snapshotsLost) / (now.snapshots - before.snapshots)),
      Sent: bandwidth((now.bytesOut - before.bytesOut) / seconds),
      Received: bandwidth((now.bytesIn - before.bytesIn) / seconds),
      ...(now.voice && {
        "Voice connections": count(now.voice.connections),
        "Voice sent": bandwidth((now.voice.bytesOut - (before.voice?.bytesOut ?? 0)) / seconds),
      }),
    });
  }

  /**
   * @param {number} index
   * @param {number} end
   */
  #points(index, end) {
    return this.#history.slice(1).flatMap((status, i) => {
      const [from, to] = [this.#history[i].groups[index], status.groups[index]];
      if (to.ticks === from.ticks) return [];
      const seconds = (to.tickSeconds - from.tickSeconds) / (to.ticks - from.ticks);
      return [{ age: (end - Date.parse(status.time)) / SPAN, seconds, overran: to.overruns > from.overruns }];
    });
  }
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {{ age: number, seconds: number, overran: boolean }[]} points
 * @param {number} interval Between ticks, in seconds.
 */
function drawChart(canvas, points, interval) {
  const { context: c, width, height, colour } = freshContext(canvas);
  const top = roundUp(Math.max(1e-4, ...points.map((point) => point.seconds)));
  const margin = 50;
  const x = (/** @type {number} */ age) => width - 3 - age * (width - 3 - margin);
  const y = (/** @type {number} */ seconds) => Math.round(height - 7 - (seconds / top) * (height - 14));

  c.textAlign = "right";
  for (const level of [0, top / 2, top]) {
    c.fillStyle = colour("line");
    c.fillRect(margin, y(level), width, 1);
    c.fillStyle = colour("dim");
    c.fillText(milliseconds(level), margin - 6, y(level) + 4);
  }
  c.fillStyle = colour("picked");
  if (interval <= top) c.fillRect(margin, y(interval), width, 1);
  for (const point of points) if (point.overran) c.fillRect(x(point.age) - 1, y(top), 2, 8);
  if (points.length === 0) return;

  for (const point of points) c.lineTo(x(point.age), y(point.seconds));
  Object.assign(c, {
    strokeStyle: colour("good"),
    fillStyle: `${colour("good")}22`,
    lineWidth: 1.5,
    lineJoin: "round",
  });
  c.stroke();
  c.lineTo(x(points[points.length - 1].age), y(0));
  c.lineTo(x(points[0].age), y(0));
  c.fill();
}
