// Two more namespaces behind the harness's own, which the browser is in:
//
//   browser 192.0.2.1 ── 192.0.2.2 router 10.77.0.1 ── 10.77.0.2 server

import { execFileSync } from "node:child_process";
import { after } from "node:test";
import { noNetwork } from "../harness/network.js";
import { findProgram, launch } from "../harness/programs.js";

export const PUBLIC = "192.0.2.2";
export const ROUTER = "10.77.0.1";
export const PRIVATE = "10.77.0.2";

/** A namespace that lasts as long as its one idle process, which ends with the test file. */
async function host() {
  const idle = "echo pid $$.; exec sleep 900";
  const { match, stop } = await launch(findProgram("unshare"), ["--net", "sh", "-c", idle], {}, /pid (\d+)\./);
  after(() => stop("SIGKILL"));
  const enter = ["--target", match[1], "--net"];
  return {
    pid: match[1],
    run: (input, ...command) => execFileSync(findProgram("nsenter"), [...enter, ...command], { input }),
    async launch(t, command, options, ready) {
      const program = await launch(findProgram("nsenter"), [...enter, ...command], options, ready);
      t.after(() => program.stop("SIGKILL"));
      return program;
    },
  };
}

/** The router lets in only TCP port 443, and UDP port 40000 as the server's 8080. */
export async function behindNAT() {
  if (noNetwork) throw new Error(noNetwork);
  const [router, server, ip] = [await host(), await host(), findProgram("ip")];
  execFileSync(ip, ["link", "set", "far", "netns", router.pid]);
  router.run(
    `link set lo up
    address add ${PUBLIC}/24 dev far
    link set far up
    link add lan type veth peer name eth0 netns ${server.pid}
    address add ${ROUTER}/24 dev lan
    link set lan up\n`,
    ...[ip, "-batch", "-"],
  );
  server.run(
    `link set lo up
    address add ${PRIVATE}/24 dev eth0
    link set eth0 up
    route add default via ${ROUTER}\n`,
    ...[ip, "-batch", "-"],
  );
  router.run("1", "tee", "/proc/sys/net/ipv4/ip_forward");
  router.run(
    `table ip router {
      chain arriving {
        type nat hook prerouting priority dstnat;
        ip daddr ${PUBLIC} tcp dport 443 dnat to ${PRIVATE}:443
        ip daddr ${PUBLIC} udp dport 40000 dnat to ${PRIVATE}:8080
      }
      chain leaving {
        type nat hook postrouting priority srcnat;
        oifname "far" masquerade
      }
      chain passing {
        type filter hook forward priority filter; policy drop;
        ct status dnat accept
      }
    }\n`,
    ...[findProgram("nft"), "-f", "-"],
  );
  return { router, server };
}
