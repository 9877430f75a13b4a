import assert from "node:assert/strict";
import { test } from "node:test";
import { openVoice } from "../voice-open.js";
import { Rig, settle, TICK } from "./rig.js";
import { op } from "./wire.js";

class Track extends EventTarget {
  stop() {
    this.stopped = true;
  }

  end() {
    this.dispatchEvent(new Event("ended"));
  }
}
globalThis.MediaStreamTrack = Track;
globalThis.MediaStream = class {};

/** A seated client whose voice is connected, with the microphone open. `browser` stands for the devices and the connection. */
async function speaker() {
  const browser = { permission: "granted", asked: [], prompt: undefined, sending: null };
  const permissions = { query: async () => ({ state: browser.permission }) };
  const mediaDevices = {
    async getUserMedia({ audio }) {
      browser.asked.push(audio.deviceId?.exact ?? "default");
      await browser.prompt;
      return { getAudioTracks: () => [new Track()] };
    },
  };
  Object.defineProperty(globalThis, "navigator", { value: { permissions, mediaDevices }, configurable: true });
  const sender = { replaceTrack: async (track) => (browser.sending = track) };
  const peer = {
    addTransceiver: () => ({ sender, receiver: {} }),
    createOffer: async () => ({ sdp: "the offer" }),
    setLocalDescription() {},
    setRemoteDescription: () => (peer.connectionState = "connected"),
    close() {},
  };
  const rig = await Rig.seated([op.self()], {
    config: { voice: { radius: 15, speakers: 1 } },
    welcome: { voice: true },
  });
  const platform = { now: () => rig.now, peer: () => peer, report: assert.ifError };
  const opening = openVoice(rig.session, platform, { microphone: { deviceId: "headset" }, playback: "none" });
  await settle();
  rig.socket.say({ type: "answer", ref: rig.socket.last("voice").ref, sdp: "the answer" });
  const voice = await opening;
  assert.ok(browser.sending);
  return { rig, voice, browser };
}

test("nothing is sent while the server does not hear where the player has walked to", async () => {
  const { rig, voice, browser } = await speaker();
  let reported = 0;
  rig.onReport = (report) => (reported = report.pose?.number ?? reported);
  const walk = (ticks, acknowledged) => {
    for (let i = 0; i < ticks; i++) {
      const input = acknowledged();
      rig.room.move({ x: rig.room.self.position.x + 0.1 });
      rig.advance(TICK);
      rig.snapshot({ input });
    }
  };
  rig.advance(3000);
  assert.equal(browser.sending, voice.microphone, "while standing still");
  walk(40, () => reported);
  assert.equal(browser.sending, voice.microphone, "while the server is one move behind");
  const stuck = reported;
  walk(10, () => stuck);
  assert.equal(browser.sending, null);
  rig.snapshot({ tick: rig.tick + 1, input: reported });
  assert.equal(browser.sending, voice.microphone, "once the server has caught up");
});

test("nothing is sent by a player who has no room", async () => {
  const { rig, browser } = await speaker();
  rig.left("kicked");
  assert.equal(browser.sending, null);
});

test("an unplugged microphone is replaced by the default, and one that the player has forbidden is not", async () => {
  const { voice, browser } = await speaker();
  voice.microphone.end();
  await settle();
  assert.deepEqual([browser.asked, browser.sending], [["headset", "default"], voice.microphone]);

  browser.permission = "prompt";
  voice.microphone.end();
  await settle();
  assert.deepEqual([browser.asked.length, voice.microphone], [2, undefined]);
  assert.equal(voice.microphoneError.code, "microphone_denied");
});

test("a microphone that ends opens no other once the page has made its own choice", async () => {
  const { voice, browser } = await speaker();
  let allow;
  browser.prompt = new Promise((resolve) => (allow = resolve));
  const changing = voice.setMicrophone({ deviceId: "desk" });
  voice.microphone.end();
  await settle();
  allow();
  await changing;
  assert.deepEqual(browser.asked, ["headset", "desk"]);

  voice.microphone.end();
  await voice.setMicrophone(false);
  await settle();
  assert.deepEqual([browser.asked.length, voice.microphone], [2, undefined]);
});
