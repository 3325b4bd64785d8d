// A runner that is killed outright cannot end its agent, which would go on editing with nobody watching.

import { spawn } from "node:child_process";
import { WINDOWS } from "../common/platform.ts";

/** Each line names the process groups that are at work. The input closes when we end, however that comes. */
const SCRIPT = `while read -r line; do groups=$line; done
[ -n "$groups" ] && kill -s TERM -- $groups && sleep 0.5 && kill -s KILL -- $groups`;

const groups = new Set<number>();
let tell: (() => void) | undefined;

/** Until it is released, the commands that this process starts end with it. Windows sees to that itself. */
export function startWatchdog(): () => void {
  if (WINDOWS) return () => {};
  const child = spawn("/bin/sh", ["-c", SCRIPT], { stdio: ["pipe", "ignore", "ignore"], detached: true, cwd: "/" });
  child.on("error", () => {}).unref();
  child.stdin.on("error", () => {});
  tell = () => child.stdin.write(`${[...groups].map((leader) => -leader).join(" ")}\n`);
  return () => {
    tell = undefined;
    child.stdin.end();
  };
}

/** Returns what takes the group off the watchdog's list. */
export function watchGroup(leader: number): () => void {
  groups.add(leader);
  tell?.();
  return () => {
    groups.delete(leader);
    tell?.();
  };
}
