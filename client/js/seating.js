import { idOf } from "./address.js";
import { decodeCrowd, isCrowdPacket } from "./crowd-packet.js";
import { decodeFrame, decodeSnapshot } from "./decode.js";
import { VicinityError } from "./errors.js";
import { Room } from "./room.js";
import { Seat } from "./seat.js";

/** @import { Answer, Control } from "./connection.js" */
/** @import { Emitter } from "./emitter.js" */
/** @import { Platform } from "./platform.js" */
/** @import { Joined, Link } from "./seat.js" */
/** @import { JoinOptions } from "./types.js" */

/** @typedef {Link & {events: Emitter, request: (message: Control, answer: Answer) => void}} SeatingHost */

/**
 * Who waits for a seat's first frame.
 * @typedef {object} Arrival
 * @property {(room: Room<any>) => void} resolve
 * @property {(error: VicinityError) => void} reject
 * @property {boolean} switched Whether the player comes from another room, so that the `room` event is due.
 */

/** Which room a client is in: joins, leaves, moves by the server, resuming and joining again. */
export class Seating {
  /** @type {Seat | undefined} */
  seat;
  /**
   * The application has it from its first frame on.
   * @type {Room<any> | undefined}
   */
  room;
  /**
   * The seat that a move has ended, until the next begins. Resuming it leads to the next.
   * @type {Seat | undefined}
   */
  #movedFrom;
  /** Whether the last hello asked to resume. */
  #resuming = false;
  /** Whether a seat that was resumed in vain is being given up. */
  #declining = false;
  /**
   * A join that was answered by a redirect or cut short by a move, and waits for the next seat.
   * @type {Answer | undefined}
   */
  #following;
  /**
   * Set until the seat has had its first frame.
   * @type {Arrival | undefined}
   */
  #arrival;
  /** How many joins the server has yet to answer. */
  #joins = 0;
  /**
   * Leaves that wait for those answers.
   * @type {(() => void)[]}
   */
  #leaves = [];
  /**
   * The seat that the application has asked to leave, which is not to be joined again.
   * @type {Seat | undefined}
   */
  #leaving;
  #host;
  #platform;

  /**
   * @param {SeatingHost} host
   * @param {Platform} platform
   */
  constructor(host, platform) {
    this.#host = host;
    this.#platform = platform;
  }

  /**
   * @param {string} roomType
   * @param {JoinOptions<any>} given
   * @returns {Promise<Room<any>>}
   */
  join(roomType, given) {
    return new Promise((resolve, reject) => {
      const friend = given?.with ? idOf(given.with) : undefined;
      // A copy, since a rejoin sends them again.
      const options = JSON.parse(JSON.stringify({ ...given, with: friend, roomType }));
      /** @type {Answer} */
      const answer = {
        resolve: (joined) => {
          const switched = this.seat !== undefined || this.#movedFrom !== undefined;
          this.#take(joined, options, { resolve, reject, switched });
        },
        reject: (error) => {
          if (error.code !== "disconnected") this.#movedFrom = undefined;
          reject(error);
          this.#rejoin();
        },
      };
      this.#askToJoin(options, answer);
    });
  }

  /** @returns {{seat: unknown, received: number} | undefined} What a hello should ask to resume. */
  resume() {
    const seat = this.#resumable;
    this.#resuming = seat !== undefined || this.#following !== undefined;
    if (!seat && this.#following) return { seat: 0, received: 0 };
    return seat && { seat: seat.joined.seat, received: seat.received };
  }

  connected() {
    // The application left while the hello was on its way.
    this.#declining = this.#resuming && !this.#resumable && !this.#following;
    const declined = () => {
      this.#declining = false;
    };
    if (this.#declining) this.#host.request({ type: "leave" }, { resolve: declined, reject: declined });
    this.#rejoin();
  }

  /** @param {Answer} join */
  follow(join) {
    this.#following = join;
  }

  disconnected() {
    this.seat?.detach();
  }

  /** @param {string} cause */
  resumeFailed(cause) {
    this.#stopFollowing()?.reject(new VicinityError("disconnected", cause));
    const between = this.#movedFrom !== undefined;
    this.#movedFrom = undefined;
    if (between) this.#fail(lost(cause));
    else if (this.seat && !this.seat.lost) this.seat.lose(lost(cause));
  }

  /** @param {Control} message */
  control(message) {
    if (message.type === "joined") this.#joined(message);
    if (message.type === "left") this.#left(message);
    if (message.type !== "error") return;
    if (message.code !== "resume_failed") {
      this.#movedFrom = undefined;
      const error = new VicinityError(message.code, message.message);
      if (this.#following) this.#stopFollowing()?.reject(error);
      else this.#fail(error);
      return;
    }
    this.resumeFailed(message.message);
    this.#rejoin();
  }

  /** @param {Uint8Array} bytes */
  frame(bytes) {
    this.seat?.frame(decodeFrame(bytes));
  }

  /** @param {Uint8Array} bytes */
  datagram(bytes) {
    if (isCrowdPacket(bytes)) {
      const packet = unlessDamaged(decodeCrowd, bytes);
      if (packet) this.seat?.crowdPacket(packet);
      return;
    }
    const snapshot = unlessDamaged(decodeSnapshot, bytes);
    if (!snapshot || !this.seat?.snapshot(snapshot)) this.#host.dropped.snapshots++;
  }

  /**
   * @param {VicinityError} reason
   * @param {number} [applied] The number of the last command applied, if known.
   */
  close(reason, applied) {
    const { seat } = this;
    this.seat = this.room = undefined;
    this.#movedFrom = reason.code === "moved" ? seat : undefined;
    if (reason.code !== "moved") this.#stopFollowing()?.reject(reason);
    // Commands written before a deliberate close are ahead of it in the stream.
    if (reason.code === "closed") seat?.outbox.flushed();
    seat?.close(reason, applied);
  }

  /**
   * @param {object} fields
   * @param {Answer} answer
   */
  #askToJoin(fields, answer) {
    const answered = (/** @type {() => void} */ settle) => {
      this.#joins--;
      settle();
      if (this.#joins === 0) for (const leave of this.#leaves.splice(0)) leave();
    };
    this.#joins++;
    this.#host.request(
      { ...fields, type: "join" },
      {
        resolve: (joined) => answered(() => answer.resolve(joined)),
        reject: (error) => answered(() => answer.reject(error)),
      },
    );
  }

  /** If the server moves the player on before a join has had its first frame, the next seat answers that join. */
  #followMove() {
    const arrival = this.#arrival;
    if (!arrival || this.#joins > 0) return;
    this.#arrival = undefined;
    this.#following = { resolve: (next) => this.#take(next, chosenByServer(next), arrival), reject: arrival.reject };
  }

  /** @param {VicinityError} error A failure that belongs to no room and no request. */
  #fail(error) {
    if (!this.#host.events.emit("error", error)) this.#platform.warn(error);
  }

  #stopFollowing() {
    const join = this.#following;
    this.#following = undefined;
    return join;
  }

  get #resumable() {
    return this.seat?.lost ? undefined : (this.seat ?? this.#movedFrom);
  }

  /** @param {Control} message A `joined` that answers no join. */
  #joined(message) {
    const { seat } = this;
    if (seat && message.resumed) {
      seat.attach(asJoined(message));
      return;
    }
    this.#followMove();
    if (this.#following) {
      // It answers a join, whose ref stayed with the last connection or seat.
      this.#stopFollowing()?.resolve(message);
    } else if (!this.#declining) {
      seat?.fail(lost("the player was moved while disconnected"));
      const reject = (/** @type {VicinityError} */ error) => {
        if (error.code !== "left" && error.code !== "closed") this.#fail(error);
      };
      this.#take(message, chosenByServer(message), { resolve() {}, reject, switched: true });
    }
  }

  /** @param {Control} left */
  #left({ epoch, code, message, commands = 0 }) {
    // With no epoch it answers a resume, and does not know which commands were applied.
    if (epoch === 0) this.close(new VicinityError(code, message));
    if (!this.seat || this.seat.joined.epoch !== epoch) return;
    if (code === "moved") this.#followMove();
    if (code === "shutdown") this.seat.lose(lost("the server is shutting down"), commands);
    else this.close(new VicinityError(code, message), commands);
  }

  /**
   * @param {Control} message
   * @param {JoinOptions<any>} options
   * @param {Arrival} arrival
   */
  #take(message, options, arrival) {
    const joined = asJoined(message);
    if (this.seat) this.close(new VicinityError("moved", "the player moved to another room"));
    const resolve = () => {
      const room = new Room(seat, () => this.#leave(seat));
      this.room = room;
      this.#arrival = undefined;
      arrival.resolve(room);
      if (arrival.switched) this.#host.events.emit("room", room);
    };
    const reject = (/** @type {VicinityError} */ error) => {
      if (this.#arrival !== arrival) return;
      this.#arrival = undefined;
      arrival.reject(error);
    };
    // A room that the server sends the player to is opened as promptly as the last.
    if (!message.ref) options.partialView ??= this.#movedFrom?.options.partialView;
    const seat = new Seat(this.#host, this.#platform, joined, options, { resolve, reject });
    this.#arrival = arrival;
    this.#movedFrom = undefined;
    this.seat = seat;
    seat.attach(joined);
  }

  /** Asks for the room of a lost seat, unless that would supersede another join. */
  #rejoin() {
    const { seat } = this;
    if (!seat?.lost || seat === this.#leaving || this.#joins > 0) return;
    /** @type {Answer} */
    const answer = {
      resolve: (joined) => seat.closed ?? seat.attach(asJoined(joined)),
      reject: (error) => {
        // After these two the connection is replaced, and the next one tries again.
        if (this.seat !== seat || error.code === "disconnected" || error.code === "shutdown") return;
        // The application's own join has come after it, and this is tried again if that fails.
        if (error.code === "superseded" && this.#joins > 0) return;
        // Before this one, the server has waited a long while itself.
        if (error.code === "room_unavailable") this.#rejoin();
        else this.close(error);
      },
    };
    this.#askToJoin(seat.rejoin(), answer);
  }

  /**
   * @param {Seat} seat
   * @returns {Promise<void>}
   */
  #leave(seat) {
    return new Promise((resolve) => {
      // Without a connection there is nobody to ask, and the next hello frees the seat.
      const done = () => {
        if (this.seat === seat) this.close(new VicinityError("left", "the player left the room"));
        resolve();
      };
      const leave = () => {
        if (this.seat !== seat) resolve();
        else this.#host.request({ type: "leave", seat: seat.joined.seat }, { resolve: done, reject: done });
      };
      if (this.seat === seat) this.#leaving = seat;
      // The leave waits for any join's answer, since a node of the first release would end the new seat in place of this one.
      if (this.seat === seat && this.#joins > 0) this.#leaves.push(leave);
      else leave();
    });
  }
}

/**
 * Returns the options with which to get back to a room that the server chose. They never create the room.
 * @param {Control} joined
 * @returns {JoinOptions<any>}
 */
const chosenByServer = (joined) => ({ create: "never", spectate: joined.spectator });

/** @param {string} cause */
const lost = (cause) => new VicinityError("resume_failed", `messages in flight may be lost: ${cause}`);

/** @param {Control} message */
const asJoined = (message) => /** @type {Joined} */ (/** @type {unknown} */ (message));

/**
 * To the protocol, a damaged datagram is a lost one.
 * @template T
 * @param {(bytes: Uint8Array) => T} decode
 * @param {Uint8Array} bytes
 */
function unlessDamaged(decode, bytes) {
  try {
    return decode(bytes);
  } catch {
    return undefined;
  }
}
