import { codeOf } from "../common/errors.ts";
import { readIfThere } from "../common/files.ts";

/** A process id, with its start time where the system tells it, since ids are reused. */
export interface Owner {
  pid: number;
  born?: string;
}

export function ownerOf(pid: number): Owner {
  return { pid, born: processInfo(pid)?.born };
}

export function isAlive({ pid, born }: Owner): boolean {
  try {
    process.kill(pid, 0);
  } catch (error) {
    if (codeOf(error) !== "EPERM") return false;
  }
  const info = processInfo(pid);
  return !info || (!info.zombie && (!born || born === info.born));
}

export interface ProcessInfo {
  name: string;
  zombie: boolean;
  parent: number;
  session: number;
  born?: string;
}

/** Undefined where there is no /proc. */
export function processInfo(pid: number): ProcessInfo | undefined {
  const [, name, rest] = /\((.*)\) (.*)/s.exec(readIfThere(`/proc/${pid}/stat`) ?? "") ?? [];
  if (name === undefined || !rest) return undefined;
  const fields = rest.split(" ");
  return { name, zombie: fields[0] === "Z", parent: Number(fields[1]), session: Number(fields[3]), born: fields[19] };
}
