import { existsSync } from "node:fs";
import { resolve } from "node:path";
import * as z from "zod/mini";
import { messageOf, orUndefined } from "../../common/errors.ts";
import { readSlice, stampOf } from "../../common/files.ts";
import { MB } from "../../common/limits.ts";
import { digest, plain } from "../../common/text.ts";
import { asksAboutDeletions, isProofOn } from "../../options/gates.ts";
import { factsOf } from "../../project/facts.ts";
import { scriptsBehind } from "../../project/scripts.ts";
import type { GateResult } from "../../state/events.ts";
import { mayLoseAddedFiles } from "../../state/follow-up.ts";
import type { Checkout } from "../../store/checkout.ts";
import type { CommandResult } from "../../workspace/commands/result.ts";
import { baselinePart } from "../baseline.ts";
import type { Comparison } from "./compare.ts";
import { compareTests } from "./compare.ts";
import { readReport, reportFiles } from "./read.ts";
import type { TestCase } from "./test-case.ts";
import { keyOf, lastAttempts, TEST_CASE } from "./test-case.ts";
import { keepsReports, whyNotWhole } from "./whole.ts";

/** The tests that ran, and the --junit value that they came from. */
export const baselineTests = baselinePart("tests", z.object({ junit: z.string(), cases: z.array(TEST_CASE) }));

/** What one check wrote. */
interface Written {
  cases: TestCase[];
  /** How to fix a run that stopped early. */
  notWhole?: string;
}

/** Follows the JUnit reports through one round of checks. Only what a check writes in that round is believed. */
export class ReportWatch {
  private readonly written = new Map<string, Written>();
  private stamps: Map<string, string | undefined>;
  /** For each check, why its report could not be read. */
  private readonly problems = new Map<string, string>();

  constructor(
    private readonly checkout: Checkout,
    private readonly junit: string,
    /** This round makes the baseline, so its tests are compared with no others. */
    private readonly isBaseline: boolean,
    private readonly dir = checkout.dir,
  ) {
    this.stamps = this.readStamps();
  }

  get cases(): TestCase[] | undefined {
    return this.written.size && !this.problems.size
      ? [...this.written.values()].flatMap(({ cases }) => cases)
      : undefined;
  }

  get notWhole(): string | undefined {
    return [...this.written.values()].find((each) => each.notWhole)?.notWhole;
  }

  /** The tests of the baseline, if it has them from this report. */
  get earlier(): TestCase[] | undefined {
    const tests = this.isBaseline ? undefined : baselineTests.read(this.checkout);
    if (tests?.junit !== this.junit) return undefined;
    const mayGo = ({ isAdded, result }: TestCase) => isAdded && result === "passed";
    return mayLoseAddedFiles(this.checkout) ? tests.cases.filter((test) => !mayGo(test)) : tests.cases;
  }

  /** The same watch, on a copy of the project. */
  elsewhere(dir: string): ReportWatch {
    return new ReportWatch(this.checkout, this.junit, false, dir);
  }

  /** Call after each check. Says how its tests compare, if it wrote any. */
  after(check: string, { code, log = "" }: Pick<CommandResult, "code" | "log">): Comparison | undefined {
    const output = plain(orUndefined(() => readSlice(log, -MB, MB).toString()) ?? "");
    const run = { command: `${check}\n${scriptsBehind(factsOf(this.dir), check)}`, output };
    const before = this.stamps;
    this.stamps = this.readStamps();
    const fresh = [...this.stamps].filter(([path, stamp]) => before.get(path) !== stamp).map(([path]) => path);
    // A run that failed with no new report did not get as far as its tests.
    const paths = (code === 0 || fresh.length) && keepsReports(run) ? [...this.stamps.keys()] : fresh;
    if (!paths.length) return undefined;
    try {
      const listed = paths.flatMap((path) => readReport(path, this.dir));
      const last = lastAttempts(listed, this.earlier);
      const cases = code === 0 || last.some(({ result }) => result === "failed") ? last : listed;
      this.written.set(check, { cases, notWhole: code === 0 ? undefined : whyNotWhole(run, cases) });
      this.problems.delete(check);
      return this.compare(cases);
    } catch (error) {
      this.problems.set(check, messageOf(error));
      return undefined;
    }
  }

  wrote(check: string): boolean {
    return this.written.has(check);
  }

  /** Of every check together. */
  comparison(): Comparison | undefined {
    return this.cases && this.compare(this.cases);
  }

  result(): GateResult {
    const comparison = this.comparison();
    if (comparison) {
      const { failures } = comparison;
      const failing = { count: failures.length, digest: digest(failures.map(keyOf).sort().join()) };
      const gate = { ...comparison.gate, failing };
      if (baselineTests.read(this.checkout)?.junit !== this.junit) this.acceptIn(this.checkout);
      const isUnexcused = this.notWhole && this.checkout.settings.known_failures;
      return isUnexcused
        ? { ...gate, summary: `the run stopped early, so no failure is excused; ${gate.summary}` }
        : gate;
    }
    const absent = this.stamps.size ? "is stale: no check wrote it this time" : "is missing: no check wrote it";
    return { kind: "tests", name: "tests", ok: false, summary: this.problem ?? `the report ${this.junit} ${absent}` };
  }

  get problem(): string | undefined {
    return this.problems.values().next().value;
  }

  /** Makes this round's tests the baseline. */
  acceptIn(checkout: Checkout): void {
    const isFirst = this.isBaseline && !checkout.run.followUpsGiven;
    const before = isFirst ? undefined : baselineTests.read(checkout.loop.main);
    const first = before?.junit === this.junit && new Set(before.cases.filter(({ isAdded }) => !isAdded).map(keyOf));
    const cases = (this.cases ?? []).map(({ message, ...test }) => ({
      ...test,
      isAdded: (first && !first.has(keyOf(test))) || undefined,
    }));
    baselineTests.write(checkout, { junit: this.junit, cases });
  }

  private compare(cases: TestCase[]): Comparison {
    const { settings, repo } = this.checkout;
    return compareTests(this.earlier ?? cases, cases, {
      knownFailures: !!settings.known_failures && !this.notWhole,
      renames: isProofOn(settings) && !!repo,
      deletions: asksAboutDeletions(this.checkout.settings),
      exists: (file) => existsSync(resolve(this.dir, file)),
    });
  }

  private readStamps(): Map<string, string | undefined> {
    return new Map(reportFiles(this.dir, this.junit).map((path) => [path, stampOf(path)]));
  }
}
