import { spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { Flags } from "../options/table.ts";
import { EXIT_CODES } from "../state/events.ts";
import { print, warn } from "./terminal.ts";

const VARIABLE = "RALPH_DETACHED";

/** This process is the one in the background. Its agents must not inherit that. */
export const isDetached = !!process.env[VARIABLE] && !!process.send;
delete process.env[VARIABLE];

/** In the background: what the command that the user typed has found out already. */
export async function handedOver<T>(): Promise<T | undefined> {
  const [{ found }] = (await once(process, "message")) as [{ found?: T }];
  return found;
}

/** Runs this very command in a session of its own, and shows its output until it has started or ended. */
export async function detach({ json }: Flags, found?: unknown): Promise<number> {
  const child = spawn(process.execPath, [...process.execArgv, ...process.argv.slice(1)], {
    detached: true,
    windowsHide: true,
    env: { ...process.env, [VARIABLE]: "1" },
    stdio: ["ignore", "pipe", "pipe", "ipc"],
  });
  child.send({ found }, () => {});
  child.stdout?.on("data", (chunk: Buffer) => process.stdout.write(chunk));
  child.stderr?.on("data", (chunk: Buffer) => process.stderr.write(chunk));
  // Until it has started, Ctrl-C is meant for it.
  const interrupt = () => child.kill("SIGINT");
  process.on("SIGINT", interrupt);
  const outcome = await new Promise<{ id: string } | { code: number }>((resolve, reject) => {
    child.once("message", (id) => resolve({ id: String(id) }));
    child.once("close", (code) => resolve({ code: code ?? EXIT_CODES.paused }));
    child.once("error", reject);
  });
  process.off("SIGINT", interrupt);
  if ("code" in outcome) return outcome.code;

  // What it wrote before that message is still in the pipe.
  await sleep(20);
  for (const stream of [child.stdout, child.stderr]) stream?.destroy();
  if (child.connected) child.disconnect();
  child.unref();
  const pick = `--run ${outcome.id}`;
  const told = `Run ${outcome.id} goes on in the background, and you may log out.\n  To follow it: ralph log --follow ${pick}\n  To stop it:   ralph cancel ${pick}`;
  if (json) warn(told);
  else print("", told);
  return 0;
}

/** Lets the command that is waiting for this one return. It may be gone already. */
export function reportStarted(id: string): void {
  if (process.connected) process.stdout.write("", () => process.send?.(id, () => {}));
}
