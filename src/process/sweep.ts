import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { attempt } from "../common/errors.ts";
import { listFolder, readIfThere } from "../common/files.ts";
import { isAlive, processInfo } from "./owner.ts";
import { WINDOWS } from "./shell.ts";

export interface Family {
  /** The start of a variable in their environment. Even a detached process inherits it. */
  marker: string;
  /** The first process, which leads a session of its own. */
  leader?: number;
  /** When it was started. */
  since?: number;
}

/** Ends the processes that we started, politely at first, and says how many there were. */
export async function sweep(family: Family, graceMs: number): Promise<number> {
  const leaders = family.leader && isAlive({ pid: family.leader }) ? [family.leader] : [];
  if (WINDOWS) {
    for (const pid of leaders) spawnSync("taskkill", ["/pid", String(pid), "/t", "/f"], { windowsHide: true });
    return leaders.length;
  }
  let pids = members(family);
  const found = pids.length;
  // Claude Code reports its cost when interrupted, but not when terminated. More kills catch late forks.
  const signals = [...leaders.map(() => "SIGINT"), "SIGTERM", "SIGKILL", "SIGKILL", "SIGKILL"];
  for (const signal of signals) {
    if (!pids.length) break;
    // bubblewrap passes no signal on: it dies, and takes everything inside with it.
    const targets = pids.filter((pid) => signal === "SIGKILL" || processInfo(pid)?.name !== "bwrap");
    for (const pid of targets) attempt(() => process.kill(pid, signal));
    const awaited = signal === "SIGINT" ? leaders : pids;
    const deadline = Date.now() + graceMs;
    while (Date.now() < deadline && awaited.some((pid) => isAlive({ pid }))) await sleep(5);
    pids = [...new Set([...pids.filter((pid) => isAlive({ pid })), ...members(family)])];
  }
  return found;
}

function members(family: Family): number[] {
  const { marker, leader } = family;
  const all = existsSync("/proc/self") ? fromProc(family) : fromPs();
  const pids = new Set<number>();
  for (const { pid, parent, session, environment } of all) {
    if (session === leader || pids.has(parent) || environment.includes(marker)) pids.add(pid);
  }
  pids.delete(process.pid);
  return [...pids];
}

interface Entry {
  pid: number;
  parent: number;
  session: number;
  environment: string;
}

function fromProc({ leader = 0, since = 0 }: Family): Entry[] {
  // Ids rise, so older processes need not be read; unless the ids have wrapped, as they may in a long job.
  const newest = Number(readIfThere("/proc/loadavg")?.split(" ")[4]);
  const lowest = newest >= leader && Date.now() - since < 5000 ? leader : 0;
  const pids = listFolder("/proc").map(Number);
  return pids.flatMap((pid) => {
    const info = pid >= lowest ? processInfo(pid) : undefined;
    return info && !info.zombie ? { pid, ...info, environment: readIfThere(`/proc/${pid}/environ`) ?? "" } : [];
  });
}

function fromPs(): Entry[] {
  const { stdout } = spawnSync("ps", ["-AEww", "-o", "pid=,ppid=,pgid=,command="], { maxBuffer: 1e8 });
  return [...String(stdout).matchAll(/^ *(\d+) +(\d+) +(\d+) (.*)/gm)].map(([, pid, parent, group, rest = ""]) => ({
    pid: Number(pid),
    parent: Number(parent),
    session: Number(group),
    environment: rest,
  }));
}
