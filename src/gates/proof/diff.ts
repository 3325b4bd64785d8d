import { posix } from "node:path";
import { withoutMatches } from "../../common/lists.ts";
import { codeSpan, firstFew, oneLine, unixLines } from "../../common/text.ts";
import { type DeclaredTest, testsIn } from "../../project/declared-tests.ts";
import { isFixture, isSource } from "../../project/judge-files.ts";
import { MARKERS, type Marker } from "../../project/markers.ts";
import { withoutRustTests } from "../../project/mixed-files.ts";
import type { Doubt } from "../../state/proof.ts";
import type { Version } from "../judge/change.ts";
import type { SortedFile } from "../judge/sort.ts";

const LONGEST_LINE = 500;
/** In Python its body only raises, and that is no stub. */
const ABSTRACT_METHOD = /@(abc\.)?abstract\w+[\s\S]{0,600}?NotImplementedError/g;

/** The doubts that the diff raises by itself. */
export function doubtsInDiff(files: SortedFile[]): Doubt[] {
  const sources = files.filter(({ path }) => isSource(path) && !isFixture(path));
  return [...deletedTests(sources), ...MARKERS.flatMap((marker) => newMarkers(sources, marker))];
}

function newMarkers(files: SortedFile[], marker: Marker): Doubt[] {
  return newlyMarked(files, marker).map(({ path, lines }) => {
    const shown = firstFew(
      lines.map((line) => codeSpan(oneLine(line, 100))),
      3,
    );
    return { kind: marker.kind, file: path, text: `${marker.says}: ${shown.join(", ")}` };
  });
}

/** The lines of one kind that the change has added, by file. */
export function newlyMarked(files: SortedFile[], marker: Marker): { path: string; lines: string[] }[] {
  const found = files.map((file) => ({
    path: file.path,
    before: markedLines(file, file.before, marker),
    after: markedLines(file, file.after, marker),
  }));
  // A line that only moved is not new, and nor is one that was reworded where it stood.
  const removed = found.flatMap(({ before, after }) => linesBeyond(before, after));
  return found.flatMap(({ path, before, after }) => {
    const lines = after.length > before.length ? linesBeyond(linesBeyond(after, before), removed) : [];
    return lines.length ? { path, lines } : [];
  });
}

function markedLines(file: SortedFile, version: Version | undefined, { where, pattern }: Marker): string[] {
  const applies = { all: true, tests: holdsTests(file), code: file.role === "code" }[where];
  if (!version || !applies) return [];
  const text = where === "code" && file.path.endsWith(".rs") ? withoutRustTests(version.text) : version.text;
  const lines = unixLines(text).replace(ABSTRACT_METHOD, "").split("\n");
  return lines.filter((line) => pattern.test(line.slice(0, LONGEST_LINE)));
}

function holdsTests({ role, path }: SortedFile): boolean {
  return role !== "code" || path.endsWith(".rs");
}

/** The lines that `others` do not account for, however they are formatted. */
function linesBeyond(lines: string[], others: string[]): string[] {
  return withoutMatches(lines, others, essence);
}

function deletedTests(sources: SortedFile[]): Doubt[] {
  const files = sources.filter(holdsTests);
  const declared = (side: "before" | "after") =>
    files.flatMap((file) => testsIn(file.path, file[side]?.text ?? "").map((test) => ({ ...test, path: file.path })));
  const [before, after] = [declared("before"), declared("after")];
  const nameOf = ({ name }: DeclaredTest) => essence(name);
  const vanished = withoutMatches(before, after, nameOf);
  const newBodies = withoutMatches(after, before, nameOf).map(({ body }) => essence(body));
  // A test whose body stands under a new name was renamed.
  const deleted = vanished.filter(({ body }) => !survivesIn(newBodies.join(" "), body));
  const lost = deleted.length || after.length >= before.length ? deleted : vanished;

  return files.flatMap((file): Doubt[] => {
    const names = lost.filter(({ path }) => path === file.path).map(({ name }) => codeSpan(oneLine(name, 80)));
    if (names.length)
      return [{ kind: "deleted", file: file.path, text: `a test is gone: ${firstFew(names, 3).join(", ")}` }];
    const isGone = isUnreadTest(file) && !file.after && !files.some((other) => tookOver(other, file));
    return isGone ? [{ kind: "deleted", file: file.path, text: "this test file is gone" }] : [];
  });
}

/** A test by its name, in which we find none: a script of plain assertions, say. */
function isUnreadTest({ path, role, before }: SortedFile): boolean {
  return (
    role === "test" &&
    !!before?.text.trim() &&
    !testsIn(path, before.text).length &&
    /test|spec/i.test(posix.basename(path))
  );
}

function tookOver(heir: SortedFile, gone: SortedFile): boolean {
  return !!heir.after && survivesIn(essence(heir.after.text), gone.before?.text ?? "");
}

/** Whether at least half of some code's statements are in a text. */
function survivesIn(text: string, code: string): boolean {
  const statements = code.split(/[\n;{]/).map(essence);
  const telling = statements.filter((statement) => statement.length > 5);
  return telling.filter((statement) => text.includes(statement)).length >= telling.length / 2;
}

/** What a formatter leaves as it is. */
function essence(text: string): string {
  return text.replace(/[^\p{L}\p{N}]/gu, "");
}
