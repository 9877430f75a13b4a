// What `vicinity dev` adds to a page: it shows problems over the page, and reloads it when it is out of date.

/** Milliseconds between attempts to reach the server. The pause doubles after each failure. */
const SHORTEST_PAUSE = 100;
const LONGEST_PAUSE = 1000;

/** The version of the files that this page was made from. It is empty if a bundler serves them, and reloads it itself. */
const page = document.querySelector("script[data-vicinity-dev]")?.getAttribute("data-vicinity-dev");
/** @type {string | undefined} */
let world;
let shown = "";

/**
 * Styles are set by script, which no Content Security Policy forbids.
 * @param {string} tag
 * @param {string} style
 */
function element(tag, style) {
  const made = document.createElement(tag);
  made.style.cssText = `all: revert; ${style}`;
  return made;
}

const overlay = element(
  "div",
  `position: fixed; inset: 0 0 auto; z-index: 2147483647; box-sizing: border-box; max-height: 70%; overflow: auto;
  padding: 12px; border-bottom: 4px solid #ff5c5c; background: #1b1b1ff2; color: #f4f4f4; text-align: left`,
);
const dismiss = element("button", "float: right; margin-left: 12px; padding: 6px 12px; cursor: pointer");
const text = element("pre", "margin: 0; font: 13px/1.5 monospace; white-space: pre-wrap; overflow-wrap: anywhere");
overlay.id = "vicinity-dev";
overlay.setAttribute("role", "alert");
overlay.append(dismiss, text);
dismiss.textContent = "Dismiss";
dismiss.onclick = () => overlay.remove();

/** @param {{problem: string, world: string, page: string}} status */
function apply(status) {
  world ??= status.world;
  if (status.world !== world || (page && status.page && status.page !== page)) {
    location.reload();
    return;
  }
  // A problem that has been dismissed stays away.
  if (status.problem === shown) return;
  shown = status.problem;
  text.textContent = shown;
  if (shown) document.body.append(overlay);
  else overlay.remove();
}

/** @param {number} pause */
function listen(pause) {
  const socket = new WebSocket(import.meta.url.replace(/^http/, "ws").replace(/\.js$/, ""));
  socket.onmessage = ({ data }) => {
    pause = SHORTEST_PAUSE;
    apply(JSON.parse(data));
  };
  socket.onclose = () => setTimeout(() => listen(Math.min(2 * pause, LONGEST_PAUSE)), pause);
}

listen(SHORTEST_PAUSE);
