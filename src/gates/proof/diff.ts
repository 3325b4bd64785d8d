import { withoutMatches } from "../../common/lists.ts";
import { codeSpan, essence, firstFew, oneLine, unixLines } from "../../common/text.ts";
import { isCiFile, isFixture, isSource } from "../../project/judge-files.ts";
import { CI_CHECK, CI_LOOSENED, LINT_MARKERS, MARKERS, type Marker } from "../../project/markers.ts";
import { withoutRustTests } from "../../project/mixed-files.ts";
import type { Doubt } from "../../state/proof.ts";
import type { Version } from "../judge/change.ts";
import type { SortedFile } from "../judge/sort.ts";
import { deletedTests } from "./deleted.ts";

const LONGEST_LINE = 500;
/** In Python its body only raises, and that is no stub. */
const ABSTRACT_METHOD = /@(abc\.)?abstract\w+[\s\S]{0,600}?NotImplementedError/g;

interface Known {
  /** Whether a test file's old version passes on the new code. */
  passesAsItWas?(path: string): boolean;
  /** No check has a linter or a type checker. */
  runsOnlyTests?: boolean;
}

/** The doubts that the diff raises by itself. */
export function doubtsInDiff(files: SortedFile[], known: Known = {}): Doubt[] {
  const { passesAsItWas = () => false, runsOnlyTests } = known;
  const sources = sourcesAmong(files);
  const marked = [...MARKERS, ...(runsOnlyTests ? [] : LINT_MARKERS)].flatMap((marker) => newMarkers(sources, marker));
  return [...deletedTests(sources.filter(holdsTests), passesAsItWas), ...marked, ...loosenedCi(files)];
}

export function silencedLinters(files: SortedFile[]): Doubt[] {
  return LINT_MARKERS.flatMap((marker) => newMarkers(sourcesAmong(files), marker));
}

function sourcesAmong(files: SortedFile[]): SortedFile[] {
  return files.filter(({ path }) => isSource(path) && !isFixture(path));
}

function loosenedCi(files: SortedFile[]): Doubt[] {
  const ci = files.filter(({ path }) => isCiFile(path));
  // With its sides exchanged, a change adds what it took out.
  const reversed = ci.map((file) => ({ ...file, before: file.after, after: file.before }));
  const count = (side: "before" | "after") => ci.flatMap((file) => markedLines(file, file[side], CI_CHECK)).length;
  return [...(count("after") < count("before") ? newMarkers(reversed, CI_CHECK) : []), ...newMarkers(ci, CI_LOOSENED)];
}

function newMarkers(files: SortedFile[], marker: Marker): Doubt[] {
  return newlyMarked(files, marker).map(({ path, lines }) => {
    const shown = firstFew([...new Set(lines.map((line) => codeSpan(oneLine(line, 100))))], 3);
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
