// What the Go code sends, for the type checker. Browsers never load this module.

/** @typedef {{x: number, y: number}} Point */
/** @typedef {{move: Point, aim: Point, fire: boolean}} Input */
/** @typedef {{rows: string[], speed: number, radius: number, reload: number, alert: number}} Level */
/** @typedef {{by: number, target: number, at: Point, fatal: boolean, points: number}} Hit */

/**
 * @typedef {object} Game
 * @property {{shot: {by: number, to: Point}, hit: Hit, notice: string}} messages
 * @property {{hp?: number, awake?: boolean}} props
 * @property {{level: Level, endTick?: number, scores?: {id: string, name: string, points: number}[]}} roomProps
 */

/** @typedef {import("/sdk/vicinity.js").Room<Game>} Room */
/** @typedef {import("/sdk/vicinity.js").Entity<Game["props"]>} Entity */

export {};
