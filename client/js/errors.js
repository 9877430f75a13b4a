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
}
