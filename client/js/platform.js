import { GuestKeys } from "./guest.js";

/**
 * All that the SDK takes from its surroundings. Tests hand in their own.
 * @typedef {object} Platform
 * @property {() => number} now Milliseconds, never going back.
 * @property {() => number} random
 * @property {(milliseconds: number, run: () => void) => () => void} after Returns a function that cancels.
 * @property {(run: () => void) => void} nextTask Runs after pending promises, promptly even in a hidden tab.
 * @property {(url: string) => WebSocket} socket
 * @property {(config: RTCConfiguration) => RTCPeerConnection} peer
 * @property {() => {key: string, release: () => void}} guestKey
 * @property {(run: () => void) => () => void} onPageHide Returns a function that cancels.
 * @property {(error: unknown) => void} report Given what the application's handlers throw.
 * @property {(error: {code: string, message: string}) => void} warn Given an "error" event that nobody listens to.
 */

/** @returns {Platform} */
export function browserPlatform() {
  const guestKeys = new GuestKeys(globalThis);
  return {
    now: () => performance.now(),
    random: Math.random,
    after(milliseconds, run) {
      const timer = setTimeout(run, milliseconds);
      return () => clearTimeout(timer);
    },
    nextTask(run) {
      const { port1, port2 } = new MessageChannel();
      port1.onmessage = () => {
        port1.close();
        run();
      };
      port2.postMessage(0);
    },
    socket: (url) => new WebSocket(url),
    peer: (config) => new RTCPeerConnection(config),
    guestKey: () => guestKeys.claim(),
    onPageHide(run) {
      globalThis.addEventListener?.("pagehide", run);
      return () => globalThis.removeEventListener?.("pagehide", run);
    },
    report: (error) => (globalThis.reportError ?? console.error)(error),
    warn: ({ code, message }) => console.warn(`vicinity: ${code}: ${message}`),
  };
}
