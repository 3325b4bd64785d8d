// A narrowed run is the same command with the other test files taken out, so it runs no test that the check would not.

import { posix } from "node:path";
import { testsIn } from "../../project/declared-tests.ts";
import { isFixture, isSource, roleByName } from "../../project/judge-files.ts";
import type { Overlay } from "../../workspace/copies/project-copy.ts";
import { readerOf } from "../judge/change.ts";
import type { SortedChange, SortedFile } from "../judge/sort.ts";
import type { Overlays } from "./overlays.ts";

const IMPORTS = /^.*\b(import|from|require\w*|extends)\b.*/gm;

/** Takes out the test files that the change left alone. Empty if more than test files changed in the judge. */
export function narrowingFor(change: SortedChange, overlays: Overlays, paths: string[]): Overlay {
  const judge = change.files.filter(({ path }) => overlays.oldTestsOnly.has(path));
  const testFiles = judge.filter(isTestFile);
  const isHarmless = (file: SortedFile) => file.role === "test" && (!file.before || isTestFile(file));
  if (!testFiles.length || !judge.every(isHarmless)) return new Map();

  const read = readerOf(change, "after");
  const changed = new Set(change.files.map(({ path }) => path));
  const others = paths
    .filter((path) => !changed.has(path) && roleByName(path) === "test" && isSource(path) && !isFixture(path))
    .map((path) => ({ path, text: read(path) ?? "" }))
    .filter(({ path, text }) => testsIn(path, text).length);
  // A file that builds on an edited one, as on a base class, is changed with it.
  const edited = testFiles.filter(({ before }) => before).map(({ path }) => posix.parse(path).name);
  const buildsOnEdited = (text: string) =>
    text.match(IMPORTS)?.some((line) => edited.some((name) => line.includes(name)));
  return new Map(others.filter(({ text }) => !buildsOnEdited(text)).map(({ path }) => [path, undefined]));
}

export function isTestFile({ path, role, before, after }: SortedFile): boolean {
  return role === "test" && [before, after].some((version) => testsIn(path, version?.text ?? "").length);
}
