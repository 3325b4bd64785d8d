import { join, posix } from "node:path";
import { parentsOf } from "../../common/files.ts";
import { testsIn } from "../../project/declared-tests.ts";
import { isFixture, isMakefile, isSource, type Role, roleByName } from "../../project/judge-files.ts";
import { type Merger, mergerFor } from "../../project/mixed-files.ts";
import { Trace } from "../../project/trace.ts";
import { exclusions, inclusions, matcherFor } from "../globs.ts";
import { type Change, type ChangedFile, readerOf } from "./change.ts";

export interface SortedFile extends ChangedFile {
  role: Role;
  /** For code that holds some of the judge too. */
  merger?: Merger;
}

export interface SortedChange extends Change {
  files: SortedFile[];
  /** Every word of the commands that the checks run, before or after. */
  words: string[];
  /** For each check, the scripts and tests that it needs and that only the change brought. */
  brought: Map<string, string[]>;
  /** For each check, what it runs now. */
  traces: Map<string, Trace>;
}

/** Tells the judge from the code, among the files that changed. `globs` are those of --judge-files. */
export function sortChange(change: Change, checks: string[], globs: string[]): SortedChange {
  const traced = checks.map((check) => ({
    check,
    before: traceCheck(change, "before", check),
    after: traceCheck(change, "after", check),
  }));
  const traces = traced.flatMap(({ before, after }) => [before, after]);
  const dir = join(change.top, change.folder);
  const isAdded = matcherFor(dir, inclusions(globs));
  const isTakenAway = exclusions(dir, globs);

  const sortFile = (file: ChangedFile): SortedFile => {
    const local = posix.relative(`/${change.folder}`, `/${file.path}`);
    if (isTakenAway(local)) return { ...file, role: "code" };
    const named = roleByName(local);
    if (named === "test" && actsAsSetup(file, change.files)) return { ...file, role: "setup" };
    if (named !== "code") return { ...file, role: named };
    if (isAdded(local) || traces.some(({ expected }) => expected.has(file.path))) return { ...file, role: "test" };
    const merger = mergerFor(file.path);
    // A makefile may be included under a name that only make can work out.
    const isRun = traces.some(
      ({ scripts, words }) => scripts.has(file.path) || (words.has("make") && isMakefile(file.path)),
    );
    return isRun && !merger ? { ...file, role: "setup" } : { ...file, role: "code", merger };
  };
  const brought = traced.map(({ check, before, after }) => {
    return [check, [...before.missing].filter((needed) => !after.missing.has(needed))] as const;
  });
  const words = [...new Set(traces.flatMap((trace) => [...trace.words]))];
  const now = new Map(traced.map(({ check, after }) => [check, after]));
  return { ...change, files: change.files.map(sortFile), words, brought: new Map(brought), traces: now };
}

function traceCheck(change: Change, side: "before" | "after", check: string): Trace {
  const trace = new Trace(readerOf(change, side)).follow(check, change.folder);
  // In a workspace, each package has its own script of the same name.
  for (const folder of new Set(change.files.flatMap(({ path }) => parentsOf(path)))) trace.followPackage(folder);
  return trace;
}

/** A new file among the tests that runs before them all, or that holds no test and that no test names. */
function actsAsSetup({ path, before, after }: ChangedFile, files: ChangedFile[]): boolean {
  if (before || !after || !isSource(path) || isFixture(path)) return false;
  if (/^func (TestMain|init)\(/m.test(after.text)) return true;
  const name = posix.basename(path);
  if (roleByName(name) === "test" || testsIn(path, after.text).length || !after.text.trim()) return false;
  const stem = name.replace(/\.\w+$/, "");
  return !files.some((other) => other.path !== path && other.after?.text.includes(stem));
}
