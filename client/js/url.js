/**
 * @param {string | URL | undefined} given A ws or http URL, or one relative to the page. With no path it gets /ws.
 * @param {string | undefined} page
 * @returns {string}
 */
export function socketURL(given, page) {
  let url;
  try {
    url = new URL(given ?? "/ws", page);
  } catch {
    // Reported below.
  }
  if (!url || !/^(ws|http)s?:$/.test(url.protocol)) {
    throw new TypeError(`connect needs a URL like "ws://127.0.0.1:8080/ws", and got ${JSON.stringify(given)}`);
  }
  if (url.pathname === "/") url.pathname = "/ws";
  url.hash = "";
  return url.href.replace(/^http/, "ws");
}
