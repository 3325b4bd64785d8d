import { closeSync, mkdirSync, openSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { readSlice, sizeOf } from "../../common/files.ts";
import { KB, MB } from "../../common/limits.ts";
import { clip, codeSpan, digest, oneLine, plain } from "../../common/text.ts";
import { type Command, type ShellLine, showCommand } from "../../process/shell.ts";
import { type Exit, type SpawnOptions, spawnCommand } from "../../process/spawn.ts";
import type { Checkout } from "../../store/checkout.ts";
import type { Loop } from "../../store/loop.ts";
import { confine, type Site, tidyAfterSandbox } from "./confine.ts";
import { Leftovers, showEnded } from "./leftovers.ts";

const EXCERPT = 6000;

/** A process drives one run. */
const leftovers = new Leftovers();
let jobs = 0;

export interface Job
  extends Partial<Pick<SpawnOptions, "input" | "timeoutMs" | "signal" | "graceMs" | "onOutput" | "env">> {
  log: string;
  logLimit?: number;
  isAgent?: boolean;
  /** The job's command must not be named. */
  hidden?: boolean;
  /** The agent's own settings, which stay writable in the sandbox. */
  home?: string[];
  /** Where it runs, if not in the loop's own folder. */
  site?: Site;
  /** Gets the names of the programs that it left running, once they are ended. */
  onEnded?(names: string[]): void;
}

/** Every process that a run starts carries a variable that begins with this. */
export function jobVariableOf(loop: Loop): string {
  return `RALPH_JOB_${digest(loop.run.id + loop.run.startedAt)}_`;
}

/** Runs an agent, a check or a commit for a loop: confined if it asks, logged, and leaving no process. */
export async function runJob(
  checkout: Checkout,
  command: Command | ShellLine,
  job: Job,
): Promise<Exit & { ms: number }> {
  checkout.signal.throwIfAborted();
  const began = Date.now();
  const step = job.isAgent ? "the review" : job.hidden ? "a hidden check" : showCommand(command);
  // The proof names its own steps.
  if (!job.site) checkout.loop.onActivity?.({ lane: checkout.name, type: "step", text: step });
  const confined = await confine(checkout, command, job.home ?? [], job.site);
  mkdirSync(dirname(job.log), { recursive: true });
  const log = openSync(job.log, "w");
  let room = job.logLimit ?? 1024 * MB;
  checkout.snapshot = undefined;
  const report = (names: string[]) => {
    if (!names.length) return;
    job.onEnded?.(names);
    const whose = job.isAgent
      ? "the agent"
      : job.hidden
        ? "a hidden check"
        : codeSpan(oneLine(showCommand(command), 60));
    checkout.notice(`Ended what ${whose} left running: ${showEnded(names)}`);
  };
  try {
    const exit = await leftovers.during(() =>
      spawnCommand(confined, {
        ...job,
        cwd: job.site?.dir ?? checkout.dir,
        signal: job.signal ?? checkout.signal,
        marker: jobVariableOf(checkout.loop) + digest(`${process.pid} ${++jobs}`),
        onLeftovers: (family) => leftovers.keep(family, !!job.isAgent, report),
        env: {
          ...checkout.env,
          RALPH_ROOT: checkout.loop.home,
          RALPH_SLOT: String(checkout.run.slots?.[checkout.slot - 1] ?? checkout.slot),
          ...job.site?.env,
          ...job.env,
        },
        onOutput(chunk, stream) {
          if (room > 0) writeFileSync(log, chunk);
          room -= chunk.length;
          job.onOutput?.(chunk, stream);
        },
      }),
    );
    return { ...exit, ms: Date.now() - began };
  } finally {
    closeSync(log);
    tidyAfterSandbox(checkout.loop);
  }
}

/** The path for a new log of this iteration. */
export function logPath(checkout: Checkout, name: string): string {
  return checkout.loop.path("logs", `${checkout.lane.iteration}-${name}.log`);
}

/** The start and the end of a log, as plain text. */
export function excerptOf(log: string): string {
  const part = 32 * KB;
  const parts =
    sizeOf(log) > 2 * part ? [readSlice(log, 0, part), readSlice(log, -part, part)] : [readSlice(log, 0, 2 * part)];
  return clip(
    plain(parts.join("\n"))
      .replace(/\ufffd+/g, "\ufffd")
      .trim(),
    EXCERPT,
  );
}
