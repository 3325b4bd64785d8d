import { type ChildProcess, type SpawnOptions, spawn } from "node:child_process";
import { dirname, isAbsolute, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import crossSpawn from "cross-spawn";
import { orUndefined } from "../common/errors.ts";
import { readIfThere } from "../common/files.ts";
import { WINDOWS } from "../common/platform.ts";
import type { Command, ShellLine } from "./shell.ts";
import { WINDOWS_ENDINGS, which } from "./which.ts";
import { gitBash, needsPosixShell, noPosixShell } from "./windows-shell.ts";

export interface StartOptions {
  cwd: string;
  env?: NodeJS.ProcessEnv;
  input?: string | Buffer;
  /** A variable's name. With one, all that the command started is ended with it. */
  marker?: string;
}

/** Returns why, if it cannot start. */
export function start(command: Command | ShellLine, { cwd, env, input, marker }: StartOptions): ChildProcess | string {
  const own = typeof command === "string" ? {} : command.env;
  const options = {
    cwd,
    env: { ...process.env, PWD: cwd, ...env, ...own, ...(marker && { [marker]: "1" }) },
    // A session of its own: Ctrl-C reaches only us, and we choose what to end.
    detached: !WINDOWS,
    windowsHide: true,
    stdio: [input === undefined ? ("ignore" as const) : ("pipe" as const), "pipe" as const, "pipe" as const],
  };
  if (typeof command === "string") return startLine(command, options);
  const file = isAbsolute(command.file) ? command.file : which(command.file, env?.PATH);
  if (!file) return `${command.file} is not on PATH`;
  if (!/\.(cmd|bat)$/i.test(file))
    return spawn(file, command.args, { ...options, argv0: WINDOWS ? file : command.file });
  const [program = file, ...lead] = behindShim(file);
  return crossSpawn(program, [...lead, ...command.args], options);
}

function startLine(line: ShellLine, options: SpawnOptions): ChildProcess | string {
  if (!WINDOWS) return spawn(line, { ...options, shell: true });
  if (needsPosixShell(line)) {
    const bash = gitBash();
    return bash ? spawn(bash, ["-c", line], options) : noPosixShell(line);
  }
  // cmd.exe looks in the project first, and would take its jest.js for jest.
  return spawn(line, { ...options, shell: true, env: { ...options.env, PATHEXT: WINDOWS_ENDINGS.join(";") } });
}

/** What one of npm's .cmd files runs. Through cmd.exe, arguments would be read twice and cut at 8,191 characters. */
function behindShim(shim: string): string[] {
  const [, target] = /"%~?dp0%?\\([^"]+)"\s+%\*/.exec(readIfThere(shim) ?? "") ?? [];
  if (!target) return [];
  const path = join(dirname(shim), target);
  if (/\.exe$/i.test(path)) return [path];
  return /\.[cm]?js$/.test(path) ? [process.execPath, path] : [];
}

/** Ends a command and what it waits for. The first signal lets git remove its locks. */
export async function endGroup(child: ChildProcess, graceMs: number): Promise<void> {
  const send = (signal: NodeJS.Signals) => {
    if (WINDOWS || !child.pid) child.kill(signal);
    else orUndefined(() => process.kill(-Number(child.pid), signal));
  };
  send("SIGTERM");
  await sleep(graceMs);
  send("SIGKILL");
}
