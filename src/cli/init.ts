import { existsSync } from "node:fs";
import { join } from "node:path";
import { InputError, orUndefined } from "../common/errors.ts";
import { remove, stampOf, writeAtomic } from "../common/files.ts";
import { capitalized, plain, plural } from "../common/text.ts";
import { milliseconds } from "../common/units.ts";
import { readReport, reportFiles } from "../gates/junit/read.ts";
import { hasRun } from "../gates/junit/test-case.ts";
import { DEFAULTS } from "../options/defaults.ts";
import { spawnCommand } from "../process/spawn.ts";
import { factsOf } from "../project/facts.ts";
import type { FoundCheck } from "../project/find-checks.ts";
import { findChecks } from "../project/find-checks.ts";
import type { Action } from "./command.ts";
import { print } from "./terminal.ts";

const HEADER = "# Defaults for every Ralph loop in this project. A flag overrides a key; ralph --help lists them all.";

interface Tried extends FoundCheck {
  state: "passes" | "fails" | "cannot run";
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
  const found = findChecks(factsOf(dir));
  const tried: Tried[] = [];
  for (const check of found) tried.push(await tryCheck(dir, check, tried));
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

/** With a report if it can write one, and otherwise without. */
async function tryCheck(dir: string, check: FoundCheck, earlier: Tried[]): Promise<Tried> {
  const { reporting } = check;
  const path = reporting?.runner.report ?? freeReportName(dir, earlier);
  const first = reporting?.command(path) ?? check.command;
  const stamps = new Map(reportFiles(dir, path).map((file) => [file, stampOf(file)]));
  let result = await runOnce(dir, first);
  const isCurrent = (file: string) => !!reporting?.runner.keepsReports || stampOf(file) !== stamps.get(file);
  const written = reporting ? reportFiles(dir, path).filter(isCurrent) : [];
  const cases = (orUndefined(() => written.flatMap((file) => readReport(file, dir))) ?? []).filter(hasRun);
  if (reporting && !reporting.runner.report) remove(join(dir, path));

  const failed = cases.filter(({ result: each }) => each === "failed").length;
  const report = cases.length ? { path, ran: cases.length, failed } : undefined;
  if (!report && first !== check.command) result = await runOnce(dir, check.command);
  const outcome = { ...check, command: report ? first : check.command, state: result.state, report };
  print(...outcomeLines(outcome, result.output));
  return outcome;
}

function freeReportName(dir: string, earlier: Tried[]): string {
  const isFree = (name: string) => !existsSync(join(dir, name)) && !earlier.some(({ report }) => report?.path === name);
  let name = "junit.xml";
  for (let count = 2; !isFree(name); count++) name = `junit-${count}.xml`;
  return name;
}

async function runOnce(dir: string, command: string): Promise<{ state: Tried["state"]; output: string }> {
  print(`→ ${command}`);
  let output = "";
  const interrupt = () => process.exit(130);
  process.once("SIGINT", interrupt);
  const exit = await spawnCommand(command, {
    cwd: dir,
    marker: `RALPH_INIT_${process.pid}`,
    timeoutMs: milliseconds(DEFAULTS.verifyTimeout),
    onOutput: (chunk) => (output = (output + chunk).slice(-2000)),
  });
  process.off("SIGINT", interrupt);
  const isMissing = exit.missing || /No module named pytest/.test(output);
  return { state: exit.code === 0 ? "passes" : isMissing ? "cannot run" : "fails", output: plain(output).trim() };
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
    ...(purpose === "tests" && !report && state !== "cannot run"
      ? [`! It reported no test in JUnit. For that, ${needs}`]
      : []),
  ];
}

/** A red linter would make every task begin with mending it. Red tests are often the task. */
function isGate({ purpose, state }: Tried): boolean {
  return state === "passes" || (state === "fails" && purpose === "tests");
}

function settingsText(tried: Tried[]): string {
  const checks = tried.flatMap((check) => {
    const item = `- ${JSON.stringify(check.command)}`;
    if (isGate(check))
      return [`  # ${capitalized(check.purpose)}${check.state === "fails" ? ", which were failing" : ""}`, `  ${item}`];
    return [
      `  # ${capitalized(check.purpose)}: left out, since it ${check.state}. Mend that, and take the # away.`,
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
