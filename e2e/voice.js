// What the browser tests of voice share: a Chromium whose microphone is a recording.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { chromium } from "playwright-core";
import { CHROMIUM_FLAGS, chromiumPath, openPageIn } from "./harness/chromium.js";
import { scratchFolder } from "./harness/programs.js";

/** The frequency of the recording, in hertz. */
export const TONE = 700;

/** Writes a WAV file of a tone that comes and goes like syllables, since noise suppression would remove a steady one. */
function record() {
  const rate = 48_000;
  const samples = Int16Array.from({ length: rate }, (_, i) => {
    const time = i / rate;
    return 16_000 * Math.max(Math.sin(2 * Math.PI * 4 * time), 0) * Math.sin(2 * Math.PI * TONE * time);
  });
  const text = (letters) => Buffer.from(letters);
  const words = (...numbers) => Buffer.from(Uint32Array.from(numbers).buffer);
  const pair = (low, high) => low + (high << 16);
  const format = words(16, pair(1, 1), rate, 2 * rate, pair(2, 16));
  const head = [text("RIFF"), words(36 + samples.byteLength), text("WAVEfmt "), format, text("data")];
  const file = join(scratchFolder(), "tone.wav");
  writeFileSync(file, Buffer.concat([...head, words(samples.byteLength), Buffer.from(samples.buffer)]));
  return file;
}

/**
 * Opens a page in a browser of its own, until the test ends. The page counts as secure, and may use the microphone once
 * `page.allowMicrophone()` has been called.
 */
export async function openWithMicrophone(t, url, { viewport = { width: 320, height: 240 } } = {}) {
  const browser = await chromium.launch({
    executablePath: chromiumPath,
    args: [
      ...CHROMIUM_FLAGS,
      "--deny-permission-prompts",
      "--use-fake-device-for-media-stream",
      `--use-file-for-fake-audio-capture=${record()}`,
      `--unsafely-treat-insecure-origin-as-secure=${new URL(url).origin}`,
    ],
  });
  t.after(() => browser.close());
  const context = await browser.newContext({ viewport });
  const page = await openPageIn(t, context, url);
  page.allowMicrophone = () => context.grantPermissions(["microphone"]);
  return page;
}
