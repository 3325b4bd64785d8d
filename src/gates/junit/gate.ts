import { InputError } from "../../common/errors.ts";
import { pathFrom } from "../../common/files.ts";
import { asksAboutDeletions } from "../../options/gates.ts";
import { quote } from "../../process/shell.ts";
import { factsOf } from "../../project/facts.ts";
import { isManifest } from "../../project/judge-files.ts";
import { scriptsBehind } from "../../project/scripts.ts";
import { runnersIn } from "../../project/test-runners.ts";
import { allPass } from "../../rules/endings.ts";
import type { Gate } from "../gate.ts";
import { examine } from "../proof/examine.ts";
import { refusal } from "./compare.ts";
import { looksLikeReport, reportFiles } from "./read.ts";
import { keyOf } from "./test-case.ts";
import { baselineTests, ReportWatch } from "./watch.ts";

export const gate: Gate = {
  beginRound(checkout, round) {
    round.reports = new ReportWatch(checkout, checkout.settings.junit ?? "", round.purpose === "baseline");
  },

  async *check(checkout, { purpose, reports, checks, results }) {
    const checked = results.filter((result) => result.kind === "verify");
    // A slow check that was left out may be the one that writes the report.
    if (!reports || purpose === "story" || checked.length < checks.length) return;
    const result = reports.result();
    if (purpose === "baseline" && reports.notWhole && checkout.settings.known_failures) {
      checkout.notice(`Warning: the tests stop early, so --known-failures excuses nothing. ${reports.notWhole}.`);
    }
    if (purpose !== "baseline" || reports.cases) yield result;
    else if (!allPass(checked)) checkout.notice(`At the start ${result.summary}, so no test is known yet.`);
    else {
      const fix = reports.problem ? "" : ` ${howToReport(checkout.dir, checks, checkout.settings.junit ?? "")}`;
      throw new InputError(`--junit: ${result.summary}.${fix}`);
    }
  },

  /** A test that is gone by name was only renamed or moved if it still passes as it was. */
  async *confirm(checkout, round) {
    const renamed = round.purpose === "claim" ? (round.reports?.comparison()?.renamed ?? []) : [];
    if (!renamed.length || asksAboutDeletions(checkout.settings)) return;
    const { failingOldTests } = await examine(checkout, round);
    const lost = renamed.filter((test) => !failingOldTests || failingOldTests.includes(keyOf(test)));
    if (!lost.length) return;
    const result = refusal(lost, []);
    yield {
      ...result,
      summary: `${result.summary}, and ${failingOldTests ? "fails" : "was not shown to pass"} as it was`,
    };
  },

  async baseline(checkout, { round }) {
    if (round) round.reports?.acceptIn(checkout);
    else if (checkout.name) baselineTests.write(checkout, baselineTests.read(checkout.loop.main));
  },

  // A manifest that the glob happens to match is still the agent's.
  generated: (dir, { junit = "" }) =>
    reportFiles(dir, junit).filter((path) => looksLikeReport(path) && !isManifest(pathFrom(dir, path))),
};

function howToReport(dir: string, checks: string[], file: string): string {
  const [{ runner } = {}] = runnersIn(
    checks.flatMap((check) => [check, scriptsBehind(factsOf(dir), check)]).join("\n"),
  );
  if (!runner) return "Make a --verify command write it, or correct the path. ralph init finds the flags.";
  const flags = `--verify ${quote(runner.reporting(runner.usual, file))} --junit ${quote(runner.report ?? file)}`;
  return `For ${runner.name}, type: ${flags}${runner.needs ? ` (that needs ${runner.needs})` : ""}`;
}
