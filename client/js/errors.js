/** A failure, or the reason why something ended. Branch on `code`; `message` is for people. */
export class VicinityError extends Error {
  /**
   * @param {string} code
   * @param {string} message
   * @param {string} [command]
   */
  constructor(code, message, command) {
    super(message || code);
    this.name = "VicinityError";
    /** @readonly */
    this.code = code;
    /**
     * The name of the command that failed, if one did.
     * @readonly
     */
    this.command = command;
  }

  /**
   * Why and until when the player is banned or muted, if `code` is "banned" or "muted". A ban with no end has no `until`.
   * @returns {{reason: string, until: Date | undefined} | undefined}
   */
  get ban() {
    const parts = /^(?:for good|until (\S+Z))(?:: (.*))?$/.exec(this.message);
    if (!parts || !["banned", "muted"].includes(this.code)) return undefined;
    const [, until, reason = ""] = parts;
    return { reason, until: until ? new Date(until) : undefined };
  }
}
