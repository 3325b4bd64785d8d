import { testsIn } from "../../project/declared-tests.ts";
import { isManifest, isSource, roleByName } from "../../project/judge-files.ts";
import { withoutRustTests } from "../../project/mixed-files.ts";
import type { Overlay } from "../../workspace/copies/project-copy.ts";
import type { SortedChange, SortedFile } from "../judge/sort.ts";

const BROKEN_CODE = ')(]["\nThis file is broken on purpose, to see whether the check reads it.\n';
const MOST_BROKEN = 300;
const DESCRIBES_BUILD = /(package\.json|CMakeLists\.txt|meson\.build)$/;

/** The ways in which the proof alters the new tree. An empty one would change nothing, and needs no run. */
export interface Overlays {
  /** The judge is put back, but new tests stay. */
  replay: Overlay;
  /** The replay without the new tests, which may need the new set-up, or clash with those that they were moved from. */
  oldTestsOnly: Overlay;
  /** The code is put back. */
  newTestsOnOldCode: Overlay;
  /** Both are. */
  oldCode: Overlay;
}

export function overlaysFor({ files, words }: SortedChange): Overlays {
  const overlays: Overlays = {
    replay: new Map(),
    oldTestsOnly: new Map(),
    newTestsOnOldCode: new Map(),
    oldCode: new Map(),
  };
  for (const file of files) {
    const { path, role, before, after, merger } = file;
    const putBack = before && (before.stored ?? { text: before.text });
    if (role !== "code") {
      overlays.oldTestsOnly.set(path, putBack);
      overlays.oldCode.set(path, putBack);
      if (before || role === "setup") overlays.replay.set(path, putBack);
      continue;
    }
    if (merger && after) {
      for (const name of ["replay", "oldTestsOnly"] as const) {
        const text = merger(after.text, before?.text ?? "", { words, keepNewTests: name === "replay" });
        if (text !== after.text) overlays[name].set(path, { text });
      }
    }
    // The dependencies that are installed are the new ones, and most tools would install again to match.
    if (isManifest(path) && !(before && DESCRIBES_BUILD.test(path))) {
      if (overlays.oldTestsOnly.has(path)) overlays.oldCode.set(path, overlays.oldTestsOnly.get(path));
      continue;
    }
    overlays.oldCode.set(path, putBack);
    const text = oldCodeWithNewJudge(file, files, words);
    if (text === undefined) overlays.newTestsOnOldCode.set(path, putBack);
    else if (text !== after?.text) overlays.newTestsOnOldCode.set(path, { text });
  }
  return overlays;
}

/** A file's old code with its new judge; undefined where no part of it is judge. */
function oldCodeWithNewJudge(file: SortedFile, files: SortedFile[], words: string[]): string | undefined {
  const { path, before, after, merger } = file;
  if (!merger || !after) return undefined;
  const old = before?.text ?? "";
  const text = merger(old, after.text, { words, keepNewTests: false });
  const modules = path.endsWith(".rs") ? newModulesWithTests(old, after.text, files) : [];
  return text === old && !modules.length ? undefined : [text, ...modules].join("\n");
}

/** The tests in a new Rust file are compiled only if its module is declared. */
function newModulesWithTests(before: string, after: string, files: SortedFile[]): string[] {
  const hasTests = (name: string) =>
    files.some(
      (file) =>
        file.path.replace(/(\/mod)?\.rs$/, "").endsWith(`/${name}`) &&
        !file.before &&
        testsIn(file.path, file.after?.text ?? "").length,
    );
  const declared = [...withoutRustTests(after).matchAll(/^(?:pub\S* )?mod (\w+);/gm)];
  return declared.filter(([line, name = ""]) => !before.includes(line) && hasTests(name)).map(([line]) => line);
}

/**
 * Breaks the code that changed, and more of it in case no check covers that. A check that still passes does not read
 * the checkout. `paths` are all the files there.
 */
export function brokenCodeFor({ files }: SortedChange, paths: string[], judge: Overlay): Overlay {
  const isRead = (path: string) => (isSource(path) && !/\.(ba)?sh$/.test(path)) || path.endsWith(".md");
  const brokenCode: Overlay = new Map();
  for (const { path, role, before, after } of files) {
    if (role === "code" && after && isProduct(path)) brokenCode.set(path, before ? { text: BROKEN_CODE } : undefined);
  }
  const changed = new Set(files.map(({ path }) => path));
  const others = paths.filter(
    (path) => !changed.has(path) && roleByName(path) === "code" && isProduct(path) && isRead(path),
  );
  for (const path of others.slice(0, MOST_BROKEN)) brokenCode.set(path, { text: BROKEN_CODE });
  const hasCode = [...brokenCode.keys()].some((path) => changed.has(path) || isSource(path));
  if (!hasCode) for (const path of judge.keys()) brokenCode.set(path, { text: BROKEN_CODE });
  return brokenCode;
}

/** Breaks the source that changed, and nothing else. */
export function brokenChangeFor({ files }: SortedChange): Overlay {
  const changed = files.filter((file) => file.after && isProductSource(file));
  return new Map(changed.map(({ path }) => [path, { text: BROKEN_CODE }]));
}

export function isProductSource({ path, role }: SortedFile): boolean {
  return role === "code" && isSource(path) && isProduct(path);
}

/** A broken manifest or configuration would stop a check before it showed anything. */
function isProduct(path: string): boolean {
  return !isManifest(path) && !/(^|\/)(\.|(docker-)?compose\.|Dockerfile|Makefile)|\.config\./.test(path);
}
