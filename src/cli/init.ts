import { existsSync } from "node:fs";
import { constants } from "node:os";
import { join } from "node:path";
import { InputError, orUndefined } from "../common/errors.ts";
import { remove, stampOf, writeAtomic } from "../common/files.ts";
import { capitalized, oneLine, plain, plural } from "../common/text.ts";
import { milliseconds, showDuration } from "../common/units.ts";
import { readReport, reportFiles } from "../gates/junit/read.ts";
import { hasRun } from "../gates/junit/test-case.ts";
import { spawnCommand } from "../process/spawn.ts";
import type { FoundCheck } from "../project/find-checks.ts";
import { lineOf, surveyChecks } from "../project/survey.ts";
import type { Action } from "./command.ts";
import { print, screen } from "./terminal.ts";

const HEADER = "# Defaults for every Ralph loop in this project. A flag overrides a key; ralph --help lists them all.";

const TIMEOUT = "5m";
const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

interface Trial {
  dir: string;
  timeoutMs: number;
}

interface Tried extends FoundCheck {
  state: "passes" | "fails" | "cannot run" | "does not end";
  /** Where its report is, and how its tests did. */
  report?: { path: string; ran: number; failed: number };
}

/** Finds the project's checks, runs them, and writes them down. */
export const init: Action = async ({ dir, flags }) => {
  const path = join(dir, ".claude", "ralph.yaml");
  if (existsSync(path) && !flags.dry_run) {
    throw new InputError(
      `${path} is there already, and stays as it is. To see what would be written, type: ralph init --dry-run`,
    );
  }
  const { checks: found, passedOver } = surveyChecks(dir);
  print(...passedOver.map((line) => `! Passed over ${line}`));
  const place = { dir, timeoutMs: milliseconds(flags.verify_timeout ?? TIMEOUT) };
  const tried: Tried[] = [];
  for (const check of found) tried.push(await tryWithBuild(place, check, tried));
  for (const purpose of ["tests", "lint", "types"]) {
    if (!found.some((check) => check.purpose === purpose)) print(`! Found no command for ${purpose}`);
  }
  if (!tried.some(isGate)) {
    print(
      'Nothing was written, since there is no check to gate a loop with. Give one yourself: --verify "your test command"',
    );
    return 1;
  }
  if (flags.dry_run) return print("", settingsText(tried));
  writeAtomic(path, settingsText(tried));
  print("", 'Wrote .claude/ralph.yaml. These checks now gate every loop here, as in: /ralph-loop "your task"');
  return 0;
};

/** Tests that fail may only lack a build. */
async function tryWithBuild(place: Trial, check: FoundCheck, earlier: Tried[]): Promise<Tried> {
  const tried = await tryCheck(place, check, earlier);
  if (tried.state !== "fails" || !check.build || check.build.isNeeded) return tried;
  const built = await tryCheck(place, { ...check, build: { ...check.build, isNeeded: true } }, earlier);
  return built.state === "passes" ? built : tried;
}

/** With a report if it can write one, and otherwise without. */
async function tryCheck(place: Trial, check: FoundCheck, earlier: Tried[]): Promise<Tried> {
  const { dir } = place;
  const { reporting } = check;
  const path = reporting?.runner.report ?? freeReportName(dir, earlier);
  const [first, plainly] = [lineOf(check, reporting?.command(path)), lineOf(check)];
  const stamps = new Map(reportFiles(dir, path).map((file) => [file, stampOf(file)]));
  let result = await runOnce(place, first);
  const isCurrent = (file: string) => !!reporting?.runner.keepsReports || stampOf(file) !== stamps.get(file);
  const written = reporting ? reportFiles(dir, path).filter(isCurrent) : [];
  const cases = (orUndefined(() => written.flatMap((file) => readReport(file, dir))) ?? []).filter(hasRun);
  if (reporting && !reporting.runner.report) remove(join(dir, path));

  const failed = cases.filter(({ result: each }) => each === "failed").length;
  const report = cases.length ? { path, ran: cases.length, failed } : undefined;
  if (!report && first !== plainly && result.state !== "does not end") result = await runOnce(place, plainly);
  const outcome = { ...check, command: report ? first : plainly, state: result.state, report };
  print(...outcomeLines(outcome, result.output));
  return outcome;
}

function freeReportName(dir: string, earlier: Tried[]): string {
  const isFree = (name: string) => !existsSync(join(dir, name)) && !earlier.some(({ report }) => report?.path === name);
  let name = "junit.xml";
  for (let count = 2; !isFree(name); count++) name = `junit-${count}.xml`;
  return name;
}

async function runOnce({ dir, timeoutMs }: Trial, command: string): Promise<{ state: Tried["state"]; output: string }> {
  print(`→ ${command}`);
  const began = Date.now();
  let output = "";
  const showProgress = () => {
    const latest = oneLine(plain(output).trim().split("\n").at(-1) ?? "", 100);
    const line = oneLine(`… ${showDuration(Date.now() - began)} ${latest}`, screen.columns() - 1);
    screen.write(screen.fancy ? `\r\x1b[K${line}` : `${line}\n`);
  };
  const progress = setInterval(showProgress, screen.fancy ? 1000 : 15_000);
  // On exit, all that carries the marker is ended.
  const interrupt = (signal: NodeJS.Signals) => process.exit(128 + constants.signals[signal]);
  for (const signal of SIGNALS) process.once(signal, interrupt);
  const exit = await spawnCommand(command, {
    cwd: dir,
    marker: `RALPH_INIT_${process.pid}`,
    timeoutMs,
    onOutput: (chunk) => (output = (output + chunk).slice(-2000)),
  });
  for (const signal of SIGNALS) process.off(signal, interrupt);
  clearInterval(progress);
  if (screen.fancy) screen.write("\r\x1b[K");
  const isMissing = exit.missing || /No module named pytest/.test(output);
  const failure = exit.timedOut ? "does not end" : isMissing ? "cannot run" : "fails";
  return { state: exit.code === 0 ? "passes" : failure, output: plain(output).trim() };
}

function outcomeLines({ purpose, state, report, reporting }: Tried, output: string): string[] {
  const counts = report ? ` (${plural(report.ran, "test")}${report.failed ? `, ${report.failed} failing` : ""})` : "";
  const tail = state === "passes" ? [] : output.split("\n").slice(-6);
  const needs = reporting?.runner.needs
    ? `${reporting.runner.name} needs ${reporting.runner.needs}`
    : "have it write a report, and name that with --junit";
  return [
    ...tail.filter((line) => line.trim()).map((line) => `│ ${line.slice(0, 200)}`),
    `${state === "passes" ? "✓" : "✗"} The check for ${purpose} ${state}${counts}`,
    ...(state === "does not end"
      ? ["! It may be watching for changes. If it is only slow, type: ralph init --verify-timeout 30m"]
      : []),
    ...(purpose === "tests" && !report && (state === "passes" || state === "fails")
      ? [`! It reported no test in JUnit. For that, ${needs}`]
      : []),
  ];
}

/** A red linter would make every task begin with fixing it. Red tests are often the task. */
function isGate({ purpose, state }: Tried): boolean {
  return state === "passes" || (state === "fails" && purpose === "tests");
}

function settingsText(tried: Tried[]): string {
  const checks = tried.flatMap((check) => {
    const item = `- ${JSON.stringify(check.command)}`;
    if (isGate(check))
      return [`  # ${capitalized(check.purpose)}${check.state === "fails" ? ", which were failing" : ""}`, `  ${item}`];
    return [
      `  # ${capitalized(check.purpose)}: left out, since it ${check.state}. Fix that, and take the # away.`,
      `  # ${item}`,
    ];
  });
  const reports = tried.flatMap(({ report }) => report ?? []);
  const paths = reports.map(({ path }) => path);
  const junit = [
    "",
    "# The report that the tests write. With it no test may vanish, and the proof names its tests.",
    `junit: ${JSON.stringify(paths.length > 1 ? `{${paths.join(",")}}` : paths[0])}`,
    "",
    "# Let the tests that fail when a loop starts go on failing.",
    "# known_failures: true",
  ];
  const limits = ["", "# Limits for a night.", "# max_iterations: 50", "# max_time: 8h"];
  const reviewer = [
    "",
    "# A second agent checks the task itself, at one more call for each claim.",
    "# reviewer: claude",
  ];
  const lines = [HEADER, "", "# A task is done only when all of these pass.", "verify:", ...checks];
  return `${[...lines, ...(reports.length ? junit : []), ...reviewer, ...limits].join("\n")}\n`;
}
