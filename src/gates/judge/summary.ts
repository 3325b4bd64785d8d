import { join, posix } from "node:path";
import { pathFrom } from "../../common/files.ts";
import { firstFew, oneLine } from "../../common/text.ts";
import { countChanges } from "../../git/diff.ts";
import type { Repo } from "../../git/repo.ts";
import type { Settings } from "../../options/table.ts";
import { quote } from "../../process/shell.ts";
import { factsOf } from "../../project/facts.ts";
import { isManifest } from "../../project/judge-files.ts";
import { MARKERS } from "../../project/markers.ts";
import { installsAfter } from "../../project/package-managers.ts";
import { scriptsIn, scriptsNamed } from "../../project/scripts.ts";
import type { Changes } from "../../state/events.ts";
import { newlyMarked } from "../proof/diff.ts";
import { changedCiFiles } from "../proof/notes.ts";
import type { Change } from "./change.ts";
import { changeBetween } from "./change.ts";
import type { SortedChange, SortedFile } from "./sort.ts";
import { sortChange } from "./sort.ts";

const MOST_REMARKS = 20;

/** What changed between two trees, and what that did to the tests. It informs; it never blocks. */
export async function summarizeChanges(
  repo: Repo,
  dir: string,
  [from, to]: [string, string],
  settings: Settings,
): Promise<Changes> {
  if (from === to) return { files: 0, insertions: 0, deletions: 0, tests: [] };
  const [counts, whole] = await Promise.all([countChanges(repo, from, to), changeBetween(repo, dir, from, to)]);
  // With no check, the project's usual one is the judge.
  const change = sortChange(whole, [...(settings.verify ?? []), "npm test"], settings.judge_files ?? []);
  const remarks = [
    ...change.files.flatMap((file) => remarkOn(file, change)),
    ...changedScripts(change),
    ...newlySilenced(change),
    ...changedCiFiles(change.files),
  ];
  return { ...counts, tests: firstFew(remarks, MOST_REMARKS), install: installCommands(repo, dir, whole) };
}

/** To be typed in the loop's folder. */
function installCommands({ top }: Repo, dir: string, { files }: Change): string[] | undefined {
  const texts = files.map(({ path, before, after }) => ({
    path,
    before: before?.text,
    after: after && (after.text ?? ""),
  }));
  const commands = installsAfter(texts, factsOf(top)).map(({ folder, command }) => {
    const place = pathFrom(dir, join(top, folder));
    return !place || place === "." ? command : `(cd ${quote(place.replace(/^-/, "./-"))} && ${command})`;
  });
  return commands.length ? commands.slice(0, 5) : undefined;
}

function remarkOn({ path, role, before, after, merger }: SortedFile, { files }: SortedChange): string[] {
  if (role === "test" && !after) {
    const isMoved = files.some((other) => other.role === "test" && !other.before && other.after?.text === before?.text);
    return isMoved ? [] : [`test file deleted: ${path}`];
  }
  // With no word of a check, this compares a manifest's settings and none of its scripts.
  const withOldSettings =
    isManifest(path) && merger?.(after?.text ?? "", before?.text ?? "", { words: [], keepNewTests: true });
  const isSetUp = role === "setup" || (!!after && !!withOldSettings && withOldSettings !== after.text);
  return isSetUp ? [`the check's script or configuration changed: ${path}`] : [];
}

function changedScripts({ files, words }: SortedChange): string[] {
  return files
    .filter(({ path }) => posix.basename(path) === "package.json")
    .flatMap(({ path, before, after }) => {
      const [old, now] = [scriptsIn(before?.text), scriptsIn(after?.text)];
      const changed = scriptsNamed(Object.keys(old), words).filter((name) => old[name] !== now[name]);
      return changed.map((name) => `the "${name}" script in ${path} changed to: ${oneLine(now[name] ?? "(none)", 80)}`);
    });
}

function newlySilenced({ files }: SortedChange): string[] {
  return MARKERS.filter(({ where }) => where === "tests").flatMap((marker) =>
    newlyMarked(files, marker).flatMap(({ path, lines }) =>
      lines.map((line) => `newly ${marker.kind} in ${path}: ${oneLine(line, 80)}`),
    ),
  );
}
