import { type ChildProcess, spawn } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import crossSpawn from "cross-spawn";
import { attempt } from "../common/errors.ts";
import { type Command, type ShellLine, WINDOWS } from "./shell.ts";

export interface StartOptions {
  cwd: string;
  env?: NodeJS.ProcessEnv;
  input?: string | Buffer;
  /** A variable's name. With one, all that the command started is ended with it. */
  marker?: string;
}

export function start(command: Command | ShellLine, { cwd, env, input, marker }: StartOptions): ChildProcess {
  const own = typeof command === "string" ? {} : command.env;
  const options = {
    cwd,
    env: { ...process.env, PWD: cwd, ...env, ...own, ...(marker && { [marker]: "1" }) },
    // A session of its own: Ctrl-C reaches only us, and we choose what to end.
    detached: !WINDOWS,
    windowsHide: true,
    stdio: [input === undefined ? ("ignore" as const) : ("pipe" as const), "pipe" as const, "pipe" as const],
  };
  if (typeof command === "string") return spawn(command, { ...options, shell: true });
  return crossSpawn(command.file, command.args, options);
}

/** Ends a command and what it waits for. The first signal lets git remove its locks. */
export async function endGroup(child: ChildProcess, graceMs: number): Promise<void> {
  const send = (signal: NodeJS.Signals) => {
    if (WINDOWS || !child.pid) child.kill(signal);
    else attempt(() => process.kill(-Number(child.pid), signal));
  };
  send("SIGTERM");
  await sleep(graceMs);
  send("SIGKILL");
}
