import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { orUndefined } from "../common/errors.ts";
import { listFolder, readIfThere } from "../common/files.ts";
import { WINDOWS } from "../common/platform.ts";
import { hasProc, isAlive, type Owner, processInfo } from "./owner.ts";
import type { Entry } from "./table.ts";
import { listProcesses, outputOf } from "./table.ts";
import { watchGroup } from "./watchdog.ts";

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

const CLOCK_TICK_MS = 20;

/** Ends the processes that we started, politely at first, and returns their names. */
export async function sweep(family: Family, graceMs: number): Promise<string[]> {
  const leaders = family.leader && isAlive({ pid: family.leader }) ? [family.leader] : [];
  const found = members(family);
  // With no list of its descendants, only Windows itself can find them.
  if (WINDOWS && found.length === 1 && leaders.length) outputOf("taskkill", "/pid", String(family.leader), "/t", "/f");
  let pids = found.map(({ pid }) => pid);
  // Claude Code reports its cost when interrupted, but not when terminated. More kills catch late forks.
  const signals = [...leaders.map(() => "SIGINT"), "SIGTERM", "SIGKILL", "SIGKILL", "SIGKILL"];
  for (const signal of signals) {
    if (!pids.length) break;
    // bubblewrap passes no signal on: it dies, and takes everything inside with it.
    const targets = pids.filter((pid) => signal === "SIGKILL" || processInfo(pid)?.name !== "bwrap");
    for (const pid of targets) orUndefined(() => process.kill(pid, signal));
    const awaited = signal === "SIGINT" ? leaders : pids;
    const deadline = Date.now() + graceMs;
    while (Date.now() < deadline && awaited.some((pid) => isAlive({ pid }))) await sleep(5);
    pids = [...new Set([...pids.filter((pid) => isAlive({ pid })), ...members(family).map(({ pid }) => pid)])];
  }
  return found.map(({ name }) => name);
}

/** Should we crash, what is running goes with us. Returns what lifts that. */
export function endOnExit(family: Family): () => void {
  if (!process.listeners("exit").includes(endRunning)) process.on("exit", endRunning);
  running.add(family);
  const unwatch = family.leader ? watchGroup(family.leader) : undefined;
  return () => {
    running.delete(family);
    unwatch?.();
  };
}

const running = new Set<Family>();

function endRunning(): void {
  for (const { pid } of [...running].flatMap(members)) orUndefined(() => process.kill(pid, "SIGKILL"));
}

export function members(family: Family): Entry[] {
  const { marker, leader, known = [], spareDetached } = family;
  const all = hasProc() ? fromProc(family) : listProcesses();
  if (!all.length && !hasProc()) return surelyOurs(family);
  if (WINDOWS) return descendants(all, family);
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

/** With no list: the first process, or its group where there are groups. */
function surelyOurs({ leader, known = [] }: Family): Entry[] {
  const first = leader ? [{ pid: WINDOWS ? leader : -leader }] : [];
  const unnamed = { name: "what it started", parent: 0, session: 0, environment: "" };
  return [...first, ...known].filter(isAlive).map(({ pid }) => ({ pid, ...unnamed }));
}

/** Windows keeps the id of a parent that has ended, and hands it out again. So what is older than the family is no part of it. */
function descendants(all: Entry[], { leader, since = 0, known = [] }: Family): Entry[] {
  const recent = all.filter(({ startedAt = since }) => startedAt >= since - CLOCK_TICK_MS);
  const pids = new Set([leader, ...known.filter(isAlive).map(({ pid }) => pid)]);
  for (const parent of pids) for (const entry of recent) if (entry.parent === parent) pids.add(entry.pid);
  return recent.filter(({ pid, name }) => pids.has(pid) && name !== "conhost.exe");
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
    return info && !info.zombie
      ? { pid, ...info, environment: orUndefined(() => readFileSync(`/proc/${pid}/environ`, "utf8")) ?? "" }
      : [];
  });
}
