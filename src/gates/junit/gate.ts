import { InputError } from "../../common/errors.ts";
import { allPass } from "../../rules/decide.ts";
import type { Gate } from "../gate.ts";
import { reportFiles } from "./read.ts";
import { baselineTests, ReportWatch } from "./watch.ts";

export const gate: Gate = {
  beginRound(loop, round) {
    round.reports = new ReportWatch(loop, loop.settings.junit ?? "", round.purpose === "baseline");
  },

  async *check(loop, { purpose, reports, checks, results }) {
    const checked = results.filter((result) => result.kind === "verify");
    // A slow check that was left out may be the one that writes the report.
    if (!reports || purpose === "story" || checked.length < checks.length) return;
    const result = reports.result();
    if (purpose !== "baseline" || reports.cases) yield result;
    else if (!allPass(checked)) loop.notice(`At the start ${result.summary}, so no test is known yet.`);
    else {
      throw new InputError(
        `--junit: ${result.summary}. Make a --verify command write it (see docs/gates.md), or correct the path.`,
      );
    }
  },

  async baseline(loop, { round }) {
    if (round) round.reports?.acceptIn(loop);
    else if (loop.laneName) baselineTests.write(loop, baselineTests.read(loop.main));
  },

  generated: (dir, { junit = "" }) => reportFiles(dir, junit),
};
