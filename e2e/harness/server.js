import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { HOST } from "./network.js";
import { launch, ROOT, scratchFolder } from "./programs.js";

const built = new Set();

/** The binary stays in .tools, where go build finds it up to date the next time. Test files take turns to build it. */
export function build(main) {
  const binary = join(ROOT, ".tools", "e2e", basename(main));
  if (built.has(main)) return binary;
  mkdirSync(dirname(binary), { recursive: true });
  const command = ["go", "build", "-buildvcs=false", "-ldflags=-w", "-o", binary, main];
  execFileSync("flock", [`${binary}.lock`, ...command], { cwd: ROOT });
  built.add(main);
  return binary;
}

/**
 * Returns functions that look into a running server, given one that returns all that it has printed.
 *
 * - log(): that function
 * - logged(message): waits for a line of the log, and returns its fields
 * - dashboard(): the dashboard's URL
 * - metric(series): the value of a metric, named without its "vicinity_"
 * - admin(route, body): calls the dashboard's API, with a POST if there is a body
 */
export function inspect(t, log) {
  const server = {
    log,
    async logged(message) {
      for (;;) {
        const line = new RegExp(`^\\{.*"${message}"\\}$`, "m").exec(server.log());
        if (line) return JSON.parse(line[0]);
        await pause(25, undefined, { signal: t.signal });
      }
    },
    dashboard: async () => (await server.logged("dashboard")).url,
    async metric(series) {
      const response = await fetch(new URL("metrics", await server.dashboard()), { signal: t.signal });
      const lines = (await response.text()).split("\n");
      return Number(lines.find((line) => line.startsWith(`vicinity_${series} `)).split(" ")[1]);
    },
    async admin(route, body) {
      const post = body && {
        method: "POST",
        headers: { "Content-Type": "application/json" },
        body: JSON.stringify(body),
      };
      const response = await fetch(new URL(`api/${route}`, await server.dashboard()), post);
      if (!response.ok) throw new Error(`${route}: ${await response.text()}`);
      return response.json();
    },
  };
  return server;
}

/**
 * Runs `serve` of a Go main package on a free port, for guests, until the test ends.
 *
 * - main: the package, relative to the repository
 * - config: the path of a config file, relative to the repository, or the settings as an object; else the defaults
 * - engine: webrtc.engine
 * - env: more variables
 * - flags: more flags
 *
 * Returns `{url, port, stop(signal), start()}` and the functions of `inspect`. `start` uses the same port again.
 */
export async function serve(t, { main = "./cmd/vicinity", config, engine, env, flags = [] } = {}) {
  const cwd = scratchFolder();
  if (typeof config === "object") writeFileSync(join(cwd, "config.yaml"), JSON.stringify(config));
  const configFlags = typeof config === "string" ? ["--config", resolve(ROOT, config)] : [];
  const variables = {
    ...process.env,
    VICINITY_AUTH_GUESTS: "true",
    ...(engine && { VICINITY_WEBRTC_ENGINE: engine }),
    ...env,
  };

  let running;
  const server = {
    port: 0,
    ...inspect(t, () => running.output()),
    stop: (signal) => running.stop(signal),
    async start() {
      const args = ["serve", "--listen", `${HOST}:${server.port}`, ...configFlags, ...flags];
      running = await launch(build(main), args, { cwd, env: variables }, /Open (http:\S+:(\d+)\/)/);
      [server.url, server.port] = [running.match[1], Number(running.match[2])];
    },
  };
  await server.start();
  t.after(() => server.stop("SIGKILL"));
  return server;
}

/** Runs NATS until the test ends. Returns the variables that make a server a node of its world. */
export async function startNATS(t) {
  const flags = ["-nodes", "0", "-nats-port", "-1", "-data", scratchFolder()];
  const nats = await launch(build("./examples/cluster"), flags, {}, /NATS is at (\S+)\n/);
  t.after(() => nats.stop("SIGKILL"));
  return { VICINITY_STORE_NATS_URL: nats.match[1] };
}

/** Runs `vicinity token` with some flags, and returns the token. */
export function signToken(secret, ...flags) {
  const options = { env: { ...process.env, VICINITY_AUTH_SECRET: secret }, cwd: scratchFolder(), encoding: "utf8" };
  return execFileSync(build("./cmd/vicinity"), ["token", ...flags], options).trim();
}
