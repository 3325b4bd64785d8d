import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { messageOf } from "../../common/errors.ts";
import { stampOf } from "../../common/files.ts";
import type { GateResult } from "../../rules/events.ts";
import type { Loop } from "../../store/loop.ts";
import { baselinePart } from "../baseline.ts";
import { type Comparison, compareTests } from "./compare.ts";
import { readReport, reportFiles, type TestCase } from "./read.ts";

/** The tests that ran, and the --junit value that they came from. */
export const baselineTests = baselinePart<{ junit: string; cases: TestCase[] }>("tests");

/** Follows the JUnit reports through one round of checks. Only what a check writes in that round is believed. */
export class ReportWatch {
  /** For each check, the tests in the reports that it wrote. */
  private readonly written = new Map<string, TestCase[]>();
  private stamps: Map<string, string | undefined>;
  /** For each check, why its report could not be read. */
  private readonly problems = new Map<string, string>();

  constructor(
    private readonly loop: Loop,
    private readonly junit: string,
    /** This round makes the baseline, so its tests are compared with no others. */
    private readonly isBaseline: boolean,
    private readonly dir = loop.dir,
  ) {
    this.stamps = this.readStamps();
  }

  get cases(): TestCase[] | undefined {
    return this.written.size && !this.problems.size ? [...this.written.values()].flat() : undefined;
  }

  /** The same watch, on a copy of the project. */
  elsewhere(dir: string): ReportWatch {
    return new ReportWatch(this.loop, this.junit, false, dir);
  }

  /** Call after each check. Returns how many known failures excuse its exit code, if any do. */
  after(check: string): number {
    const before = this.stamps;
    this.stamps = this.readStamps();
    const fresh = [...this.stamps].filter(([path, stamp]) => before.get(path) !== stamp);
    if (!fresh.length) return 0;
    try {
      const cases = fresh.flatMap(([path]) => readReport(path, this.dir));
      this.written.set(check, cases);
      this.problems.delete(check);
      return this.compare(cases).tolerated;
    } catch (error) {
      this.problems.set(check, messageOf(error));
      return 0;
    }
  }

  result(): GateResult {
    const { cases } = this;
    if (cases) {
      if (baselineTests.read(this.loop)?.junit !== this.junit) this.acceptIn(this.loop);
      return this.compare(cases).gate;
    }
    const [problem] = this.problems.values();
    const absent = this.stamps.size ? "is stale: no check wrote it this time" : "is missing: no check wrote it";
    return { kind: "tests", name: "tests", ok: false, summary: problem ?? `the report ${this.junit} ${absent}` };
  }

  /** Makes this round's tests the baseline. */
  acceptIn(loop: Loop): void {
    const cases = (this.cases ?? []).map(({ message, ...test }) => test);
    baselineTests.write(loop, { junit: this.junit, cases });
  }

  private compare(cases: TestCase[]): Comparison {
    const { loop } = this;
    const tests = baselineTests.read(loop);
    const before = !this.isBaseline && tests?.junit === this.junit ? tests.cases : cases;
    return compareTests(before, cases, !!loop.settings.known_failures, (file) => existsSync(resolve(this.dir, file)));
  }

  private readStamps(): Map<string, string | undefined> {
    return new Map(reportFiles(this.dir, this.junit).map((path) => [path, stampOf(path)]));
  }
}
