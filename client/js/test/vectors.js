// Reads the vectors that the Go tests are held to as well.

import { readFileSync } from "node:fs";

/** Returns the content of a JSON file, given its path in the repository. */
export const readVectors = (path) => JSON.parse(readFileSync(new URL(`../../../${path}`, import.meta.url)));

export const bytesOf = (hex) => new Uint8Array(Buffer.from(hex, "hex"));
