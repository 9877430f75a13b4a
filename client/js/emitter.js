/** @typedef {(...args: any[]) => void} Handler */

/** Calls the application's handlers, none of which can throw into the caller. */
export class Emitter {
  /** @type {Map<string, Set<{handler: Handler}>>} */
  #listeners = new Map();
  #report;

  /** @param {(error: unknown) => void} report Given whatever a handler throws. */
  constructor(report) {
    this.#report = report;
  }

  /**
   * @param {string} name
   * @param {Handler} handler
   * @returns {() => void} Removes the handler.
   */
  on(name, handler) {
    if (typeof handler !== "function") throw new TypeError(`the handler of "${name}" must be a function`);
    const listeners = this.#listeners.get(name) ?? new Set();
    const listener = { handler };
    this.#listeners.set(name, listeners.add(listener));
    return () => void listeners.delete(listener);
  }

  /**
   * @param {string} name
   * @param {unknown[]} args
   * @returns {boolean} Whether anyone was listening.
   */
  emit(name, ...args) {
    const listeners = this.#listeners.get(name);
    if (!listeners?.size) return false;
    for (const listener of [...listeners]) {
      if (listeners.has(listener)) this.call(listener.handler, ...args);
    }
    return true;
  }

  /**
   * @param {Handler} handler
   * @param {unknown[]} args
   */
  call(handler, ...args) {
    try {
      handler(...args);
    } catch (error) {
      this.#report(error);
    }
  }
}

/**
 * Refuses a misspelt name, which would otherwise fail in silence.
 * @param {string} what
 * @param {string} value
 * @param {readonly string[]} known
 */
export function expectOneOf(what, value, known) {
  if (!known.includes(value)) throw new TypeError(`${what} "${value}" is not one of ${known.join(", ")}`);
}
