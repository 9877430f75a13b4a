import assert from "node:assert/strict";
import { browserTest, openPage, serve, until } from "./harness/index.js";

const NAME = "<img src=x onerror=hacked=1>&lt;";
const LINE = '</li><script>hacked=1</script><img src="//other.test/a.png">';

/** Runs in the page: notes where on the screen each text was last drawn. */
function watchCanvas() {
  window.drawn = {};
  const { fillText } = CanvasRenderingContext2D.prototype;
  CanvasRenderingContext2D.prototype.fillText = function (text, ...rest) {
    drawn[text] = { x: this.getTransform().e, y: this.getTransform().f };
    fillText.call(this, text, ...rest);
  };
}

async function visit(t, server, name, options) {
  const page = await openPage(t, undefined, { init: watchCanvas, ...options });
  page.origins = new Set();
  page.on("request", (request) => page.origins.add(new URL(request.url()).host));
  page.on("websocket", (socket) => page.origins.add(new URL(socket.url()).host));
  page.on("console", (message) => ["error", "warning"].includes(message.type()) && page.problems.push(message.text()));
  await page.goto(`${server.url}?${new URLSearchParams({ name })}`);
  return page;
}

browserTest(
  "the demo shows walkers, walks by keys and touch, keeps markup as text and loads nothing from elsewhere",
  async (t) => {
    const server = await serve(t);
    const desktop = await visit(t, server, NAME, { viewport: { width: 700, height: 400 } });
    await until(desktop, () => Number(document.getElementById("seen").textContent) > 0);
    const phone = await visit(t, server, "Phone", {
      viewport: { width: 360, height: 640 },
      hasTouch: true,
      isMobile: true,
    });
    const where = (page, name) => until(page, (name) => drawn[name], name);

    const [desktopWas, phoneWas] = [await where(phone, NAME), await where(desktop, "Phone")];
    await desktop.keyboard.down("KeyD");
    await until(phone, ([name, x]) => drawn[name].x > x + 15, [NAME, desktopWas.x]);
    await desktop.keyboard.up("KeyD");

    const tools = await phone.context().newCDPSession(phone);
    const touch = (type, ...touchPoints) => tools.send("Input.dispatchTouchEvent", { type, touchPoints });
    await touch("touchStart", { x: 180, y: 400 });
    await touch("touchMove", { x: 180, y: 460 });
    await until(desktop, (y) => drawn.Phone.y > y + 15, phoneWas.y);
    await touch("touchEnd");

    await desktop.keyboard.press("Enter");
    await desktop.keyboard.insertText(LINE);
    await desktop.keyboard.press("Enter");
    for (const page of [phone, desktop]) {
      assert.equal(await until(page, () => document.getElementById("log").textContent), NAME + LINE);
      assert.equal(await page.locator("#log :not(li, bdi)").count(), 0);
      assert.equal(await page.evaluate(() => window.hacked), undefined);
      await until(page, () => /WebRTC.*\d ms.*\d B\/s/s.test(document.querySelector("dl").textContent));
      assert.deepEqual([...page.origins], [new URL(server.url).host]);
    }
  },
);
