import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

interface Place {
  dir: string;
  base: string;
  env: NodeJS.ProcessEnv;
}

export function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)] ?? 0;
}

/** Median times of several actions, taking turns so that a busy moment hits them alike. An action may time itself. */
export async function race(rounds: number, ...actions: (() => unknown)[]): Promise<number[]> {
  const times = actions.map((): number[] => []);
  for (let round = 0; round < rounds; round++) {
    for (const [at, action] of actions.entries()) {
      const began = performance.now();
      const own = await action();
      times[at]?.push(typeof own === "number" ? own : performance.now() - began);
    }
  }
  return times.map(median);
}

/** Runs node as a whole process. */
export function node(
  { dir, env }: Place,
  args: string[],
  input = "",
): { ms: number; stdout: string; status: number | null } {
  const began = performance.now();
  const { stdout, status } = spawnSync(process.execPath, args, {
    cwd: dir,
    env,
    input,
    encoding: "utf8",
    maxBuffer: 1e9,
  });
  return { ms: performance.now() - began, stdout, status };
}

/** The same, with its peak memory in MB. */
export function nodeWithPeak(place: Place, args: string[], input = ""): ReturnType<typeof node> & { mb: number } {
  const [probe, out] = [join(place.base, "probe.cjs"), join(place.base, "peak")];
  const peak = String.raw`/VmHWM:\s*(\d+)/.exec(fs.readFileSync("/proc/self/status", "utf8"))[1]`;
  writeFileSync(
    probe,
    `const fs = require("fs"); process.on("exit", () => fs.writeFileSync(${JSON.stringify(out)}, ${peak}))`,
  );
  return { ...node(place, ["--require", probe, ...args], input), mb: Number(readFileSync(out, "utf8")) / 1024 };
}

/** Prints a figure. One that misses its target fails the run. */
export function report(
  what: string,
  value: number,
  unit: string,
  target: { most?: number; least?: number } = {},
  note = "",
): void {
  const { most, least } = target;
  const met = value <= (most ?? value) && value >= (least ?? value);
  const goal = most ? `≤ ${most}` : least ? `≥ ${least}` : "";
  if (!met) process.exitCode = 1;
  const figure = `${value.toFixed(unit === "×" ? 2 : 0)} ${unit}`;
  console.log(`${met ? "ok  " : "MISS"} ${what.padEnd(58)}${figure.padStart(9)}  ${goal.padEnd(7)} ${note}`);
}

export function ratio(
  what: string,
  [ours = 0, theirs = 1]: (number | undefined)[],
  target: { most?: number; least?: number },
): void {
  report(what, ours / theirs, "×", target, `${ours.toFixed(0)} ms against ${theirs.toFixed(0)} ms`);
}
