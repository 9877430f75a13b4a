import { encodeMove, inputsThatFit } from "./encode.js";
import { samePose } from "./geometry.js";

/** @import { Input, OwnedPose, PoseBody } from "./encode.js" */
/** @import { Link } from "./seat.js" */

/**
 * The state of the player's movement when it sent a command. It goes ahead of the command, so that the server runs
 * the command with the player where it was then. Under server movement, `number` is the number of the last input, and
 * `inputs` are the unacknowledged ones.
 * @typedef {PoseBody & {inputs?: Input[], owned?: OwnedPose[]}} Moment
 */

/** Puts one attachment's poses or inputs on the WebSocket, so that what is sent next cannot overtake them. */
export class Moves {
  /** @type {Moment | undefined} */
  #last;
  #epoch;
  #link;

  /**
   * @param {number} epoch
   * @param {Link} link
   */
  constructor(epoch, link) {
    this.#epoch = epoch;
    this.#link = link;
  }

  /** @param {Moment | undefined} moment Undefined before the seat's first frame, when nothing can have moved. */
  sendUpTo(moment) {
    if (!moment || !this.#link.knows("moves")) return;
    const last = this.#last;
    if (last && same(last, moment)) return;
    this.#last = moment;
    if (!moment.inputs) {
      this.#link.send(encodeMove(this.#epoch, moment, moment.owned));
      return;
    }
    // What is left ends with the moment's input. If nothing is left, the move has the number of the next.
    let inputs = moment.inputs.filter(({ number }) => number > (last?.number ?? 0));
    do {
      const first = moment.number + 1 - inputs.length;
      this.#link.send(encodeMove(this.#epoch, { first, inputs, position: moment.pose.position }, moment.owned));
      inputs = inputs.slice(inputsThatFit(inputs));
    } while (inputs.length > 0);
  }
}

/** @type {(a: Moment, b: Moment) => boolean} */
const same = (a, b) =>
  a.number === b.number &&
  a.corrections === b.corrections &&
  samePose(a.pose, b.pose) &&
  JSON.stringify(a.owned) === JSON.stringify(b.owned);
