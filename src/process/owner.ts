import { existsSync, readFileSync } from "node:fs";
import { uptime } from "node:os";
import { codeOf, orUndefined } from "../common/errors.ts";
import { WINDOWS } from "../common/platform.ts";
import { birthOf } from "./table.ts";

/** A process id, with its start time where the system tells it, since ids are reused. */
export interface Owner {
  pid: number;
  born?: string;
}

export function ownerOf(pid: number): Owner {
  return { pid, born: hasProc() ? processInfo(pid)?.born : birthOf(pid) };
}

export function isAlive({ pid, born }: Owner): boolean {
  try {
    process.kill(pid, 0);
  } catch (error) {
    if (codeOf(error) !== "EPERM") return false;
  }
  if (!hasProc()) return !born || (recentBirthOf(pid) ?? born) === born;
  const info = processInfo(pid);
  return !info || (!info.zombie && (!born || born === info.born));
}

/** No process outlives a restart, whatever has its id now. For an owner whose start time is not known. */
export function hasRestartedSince(time: number): boolean {
  return Date.now() - uptime() * 1000 > time;
}

export function hasProc(): boolean {
  return !WINDOWS && existsSync("/proc/self/stat");
}

const births = new Map<number, { born?: string; asked: number }>();

/** Asking starts a program, and one view asks many times. */
function recentBirthOf(pid: number): string | undefined {
  const known = births.get(pid);
  if (known && Date.now() - known.asked < 10_000) return known.born;
  const born = birthOf(pid);
  births.set(pid, { born, asked: Date.now() });
  return born;
}

export interface ProcessInfo {
  name: string;
  zombie: boolean;
  parent: number;
  session: number;
  born?: string;
}

/** What /proc says of a process; undefined where there is no /proc. */
export function processInfo(pid: number): ProcessInfo | undefined {
  const [, name, rest] =
    /\((.*)\) (.*)/s.exec(orUndefined(() => readFileSync(`/proc/${pid}/stat`, "utf8")) ?? "") ?? [];
  if (name === undefined || !rest) return undefined;
  const fields = rest.split(" ");
  return { name, zombie: fields[0] === "Z", parent: Number(fields[1]), session: Number(fields[3]), born: fields[19] };
}
