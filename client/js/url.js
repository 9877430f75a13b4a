/**
 * @param {string | URL | undefined} given A ws or http URL, or one relative to the page. If it ends in a slash it gets "ws".
 * @param {string | undefined} page
 * @param {string} [sdk] The URL of the SDK's entry module, which shows the server's path prefix unless it was bundled.
 * @returns {string}
 */
export function socketURL(given, page, sdk = "") {
  let url;
  try {
    url = new URL(given ?? /^(https?:[^?#]*\/)sdk\/vicinity\.js(?:$|[?#])/.exec(sdk)?.[1] ?? "/", page);
  } catch {
    // Reported below.
  }
  if (!url || !/^(ws|http)s?:$/.test(url.protocol)) {
    throw new TypeError(`connect needs a URL like "ws://127.0.0.1:8080/ws", and got ${JSON.stringify(given)}`);
  }
  if (url.pathname.endsWith("/")) url.pathname += "ws";
  url.hash = "";
  return url.href.replace(/^http/, "ws");
}
