import type * as ChildProcesses from "node:child_process";
import { basename } from "node:path";
import { decode } from "../common/encoding.ts";
import { MB } from "../common/limits.ts";
import { WINDOWS } from "../common/platform.ts";
import { which } from "./which.ts";

// The system's processes, where there is no /proc to read them from.

export interface Entry {
  pid: number;
  name: string;
  parent: number;
  session: number;
  /** From ps, with the command line before it. Windows tells neither. */
  environment: string;
  startedAt?: number;
}

const PROPERTIES = "CreationDate,Name,ParentProcessId,ProcessId";
const IN_POWERSHELL =
  "Get-CimInstance Win32_Process | ? CreationDate | % { '{0:yyyyMMddHHmmss.ffffff}+000 {1} {2} {3}' -f $_.CreationDate.ToUniversalTime(), $_.Name, $_.ParentProcessId, $_.ProcessId }";
/** Quickest first. Windows 11 has no wmic, and Wine's has no dates. */
const WINDOWS_LISTERS = [
  ["wmic", "process", "get", PROPERTIES],
  ["powershell", "-NoProfile", "-NonInteractive", "-Command", IN_POWERSHELL],
  ["wmic", "process", "get", PROPERTIES.replace("CreationDate,", "")],
];

/** Empty if they cannot be listed. */
export function listProcesses(): Entry[] {
  if (!WINDOWS) return parsePs(outputOf("ps", "-AEww", "-o", "pid=,ppid=,pgid=,command="));
  while (WINDOWS_LISTERS[0]) {
    const entries = parseWindows(outputOf(...WINDOWS_LISTERS[0]));
    if (entries.length) return entries;
    WINDOWS_LISTERS.shift();
  }
  return [];
}

/** When a process began, in words that stay the same for as long as it lives. */
export function birthOf(pid: number): string | undefined {
  if (!WINDOWS) return outputOf("ps", "-o", "lstart=", "-p", String(pid)).trim() || undefined;
  return listProcesses()
    .find((entry) => entry.pid === pid)
    ?.startedAt?.toString();
}

/** Runs one of the system's own programs. Whatever goes wrong, there is only no output. */
export function outputOf(...[program = "", ...args]: string[]): string {
  const file = which(program);
  // Required here, so that a hook that asks nothing does not pay for loading it.
  const { spawnSync } = require("node:child_process") as typeof ChildProcesses;
  const env = { ...process.env, LC_ALL: "C", TZ: "UTC" };
  const output = file && spawnSync(file, args, { env, maxBuffer: 100 * MB, timeout: 20_000, windowsHide: true }).stdout;
  return output ? decode(output).text : "";
}

function parsePs(text: string): Entry[] {
  return [...text.matchAll(/^ *(\d+) +(\d+) +(\d+) (.*)/gm)].map(([, pid, parent, group, rest = ""]) => ({
    pid: Number(pid),
    name: basename(rest.split(" ")[0] ?? ""),
    parent: Number(parent),
    session: Number(group),
    environment: rest,
  }));
}

export function parseWindows(text: string): Entry[] {
  const rows = text.matchAll(/^(?:(\d{14}\.\d{3})\d*([+-]\d+) +)?(\S.*?) +(\d+) +(\d+)\s*$/gm);
  return [...rows].map(([, time, offset, name = "", parent, pid]) => {
    const local = time && Date.parse(time.replace(/(....)(..)(..)(..)(..)(.*)/, "$1-$2-$3T$4:$5:$6Z"));
    const startedAt = local ? local - Number(offset) * 60_000 : undefined;
    return { pid: Number(pid), name, parent: Number(parent), session: -1, environment: "", startedAt };
  });
}
