import { readJson, writeAtomic } from "../common/files.ts";
import type { Loop } from "../store/loop.ts";
import type { TestCase } from "./junit.ts";

/** What the gates compare with. */
export interface Baseline {
  /** For each glob, the files that it matched. */
  protect: Record<string, Record<string, { hash: string; stamp?: string }>>;
  /** The tests that ran, and the --junit value that they came from. */
  tests?: { junit: string; cases: TestCase[] };
}

export function readBaseline(loop: Loop): Baseline {
  return readJson<Baseline>(loop.path("baseline.json")) ?? { protect: {} };
}

export function updateBaseline(loop: Loop, changes: Partial<Baseline>): void {
  writeAtomic(loop.path("baseline.json"), JSON.stringify({ ...readBaseline(loop), ...changes }));
}
