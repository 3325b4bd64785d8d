import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { basename } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { attempt } from "../common/errors.ts";
import { listFolder, readIfThere } from "../common/files.ts";
import { isAlive, type Owner, processInfo } from "./owner.ts";
import { WINDOWS } from "./shell.ts";

export interface Family {
  /** The start of a variable in their environment. Even a detached process inherits it. */
  marker: string;
  /** The first process, which leads a session of its own. */
  leader?: number;
  /** When it was started. */
  since?: number;
  /** Members that were found earlier. */
  known?: Owner[];
  /** Leave those that have gone off into a session of their own, as daemons do. */
  spareDetached?: boolean;
}

/** Git packs its objects in the background after a commit, and ends by itself. */
const HOUSEKEEPING = /^\S*git(\s+-c\s+\S+)*\s+(gc|maintenance)\b/;

/** Ends the processes that we started, politely at first, and returns their names. */
export async function sweep(family: Family, graceMs: number): Promise<string[]> {
  const leaders = family.leader && isAlive({ pid: family.leader }) ? [family.leader] : [];
  if (WINDOWS) {
    for (const pid of leaders) spawnSync("taskkill", ["/pid", String(pid), "/t", "/f"], { windowsHide: true });
    return leaders.map(String);
  }
  const found = members(family);
  let pids = found.map(({ pid }) => pid);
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
    pids = [...new Set([...pids.filter((pid) => isAlive({ pid })), ...members(family).map(({ pid }) => pid)])];
  }
  return found.map(({ name }) => name);
}

export function members(family: Family): Entry[] {
  if (WINDOWS) return [];
  const { marker, leader, known = [], spareDetached } = family;
  const all = existsSync("/proc/self") ? fromProc(family) : fromPs();
  const alive = new Set(known.filter(isAlive).map(({ pid }) => pid));
  const found = new Map<number, Entry>();
  const spared = new Set([process.pid]);
  for (const entry of all) {
    const { pid, parent, session, environment } = entry;
    if (!(session === leader || found.has(parent) || alive.has(pid) || environment.includes(marker))) continue;
    const isDetached = session !== leader && !found.has(parent);
    const isHousekeeping = HOUSEKEEPING.test(commandLineOf(entry)) || (spared.has(parent) && parent !== process.pid);
    if (isHousekeeping || (spareDetached && isDetached)) spared.add(pid);
    if (!spared.has(pid)) found.set(pid, entry);
  }
  return [...found.values()];
}

interface Entry {
  pid: number;
  name: string;
  parent: number;
  session: number;
  /** From ps, with the command line before it. */
  environment: string;
}

function commandLineOf({ pid, environment }: Entry): string {
  return readIfThere(`/proc/${pid}/cmdline`)?.replaceAll("\0", " ") ?? environment;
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
    name: basename(rest.split(" ")[0] ?? ""),
    parent: Number(parent),
    session: Number(group),
    environment: rest,
  }));
}
