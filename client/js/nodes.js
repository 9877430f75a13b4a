/** Connections in a row that may be sent on at once, so that two nodes cannot bounce a client at full speed. */
const MAX_HOPS = 4;
const MAX_KNOWN = 16;

/** Which node of a world to connect to. */
export class Nodes {
  /** Where the next connection goes. */
  url;
  #known;
  #home;
  #hops = 0;

  /** @param {string} home The URL that the application chose. */
  constructor(home) {
    this.url = this.#home = home;
    this.#known = [home];
  }

  /** @param {string[]} others The nodes that the server has named. Those named earlier stay, since they may be back. */
  learn(others) {
    this.#known = [...new Set([this.#home, ...others, this.url, ...this.#known])].slice(0, MAX_KNOWN);
    this.#hops = 0;
  }

  /**
   * @param {string} url
   * @returns {boolean} Whether to go there without a pause.
   */
  redirected(url) {
    this.url = url;
    return ++this.#hops <= MAX_HOPS;
  }

  /** Gives the next connection to another node, if there is one. */
  shun() {
    this.url = this.#known[(this.#known.indexOf(this.url) + 1) % this.#known.length] ?? this.#home;
  }
}
