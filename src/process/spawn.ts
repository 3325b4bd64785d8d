import { LOADERS } from "./load.ts";
import type { Command, ShellLine } from "./shell.ts";
import { afterAwake } from "./sleep.ts";
import type { StartOptions } from "./start.ts";
import type { Family } from "./sweep.ts";

export interface SpawnOptions extends StartOptions {
  timeoutMs?: number;
  signal?: AbortSignal;
  graceMs?: number;
  /** Deals with what a command leaves running when it exits by itself. By default, that is ended. */
  onLeftovers?(family: Family): Promise<void>;
  onOutput(chunk: Buffer, stream: "stdout" | "stderr"): void;
}

export interface Exit {
  /** Null when a signal ended it, or when it never started. */
  code: number | null;
  timedOut: boolean;
  /** What happened, in words. */
  summary: string;
  missing: boolean;
}

/** Runs a command to its end, streaming its output. It rejects only if `onOutput` throws. */
export async function spawnCommand(command: Command | ShellLine, options: SpawnOptions): Promise<Exit> {
  const { marker, signal, timeoutMs, graceMs = 300 } = options;
  const [{ start, endGroup }, { sweep, endOnExit }] = await Promise.all([LOADERS.start(), LOADERS.sweep()]);
  const since = Date.now();
  const child = start(command, options);
  if (typeof child === "string") {
    options.onOutput(Buffer.from(`${child}\n`), "stderr");
    return { code: null, timedOut: false, summary: "could not start", missing: true };
  }
  const family = { marker: `${marker}=`, leader: child.pid, since };
  const release = marker ? endOnExit(family) : undefined;
  // Each is awaited below, so that none outlives this call.
  const sweeps: Promise<unknown>[] = [];
  const stop = () => sweeps.push(marker ? sweep(family, graceMs) : endGroup(child, graceMs));
  let timedOut = false;
  let fault: unknown;
  const expire = () => {
    timedOut = true;
    stop();
  };
  const cancelTimeout = timeoutMs ? afterAwake(timeoutMs, expire) : undefined;
  signal?.addEventListener("abort", stop);
  if (signal?.aborted) stop();
  for (const name of ["stdout", "stderr"] as const) {
    child[name]?.on("data", (chunk: Buffer) => {
      try {
        if (!fault) options.onOutput(chunk, name);
      } catch (error) {
        fault = error;
        stop();
      }
    });
  }
  // A command may exit without reading its input.
  child.stdin?.on("error", () => {}).end(options.input);

  const closed = new Promise((resolve) => child.once("close", resolve));
  const exit = await new Promise<Omit<Exit, "timedOut">>((resolve) => {
    child.on("error", (error) => resolve({ code: null, summary: `could not start (${error.message})`, missing: true }));
    child.once("exit", (code, by) => {
      const summary = by ? `killed by ${by}` : `exit code ${code}`;
      resolve({ code, summary, missing: code === 126 || code === 127 || code === 9009 });
    });
  });
  cancelTimeout?.();
  signal?.removeEventListener("abort", stop);
  const { onLeftovers = stop } = sweeps.length ? {} : options;
  if (marker && child.pid) await onLeftovers(family);
  await Promise.all(sweeps);
  release?.();
  // A process that got away may hold the pipes open for ever.
  const abandon = setTimeout(() => {
    child.stdout?.destroy();
    child.stderr?.destroy();
  }, 2000);
  await closed;
  clearTimeout(abandon);
  if (fault) throw fault;
  return timedOut ? { ...exit, code: null, summary: "timed out", timedOut } : { ...exit, timedOut };
}
