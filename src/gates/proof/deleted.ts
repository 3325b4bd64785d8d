// Tests that a change has taken out, told from those that it has renamed or moved.

import { posix } from "node:path";
import { withoutMatches } from "../../common/lists.ts";
import { codeSpan, essence, firstFew, oneLine } from "../../common/text.ts";
import type { DeclaredTest } from "../../project/declared-tests.ts";
import { testsIn } from "../../project/declared-tests.ts";
import type { Doubt } from "../../state/proof.ts";
import type { SortedFile } from "../judge/sort.ts";

/** `files` are the changed ones that may hold tests. The time is linear in their size. */
export function deletedTests(files: SortedFile[], passesAsItWas: (path: string) => boolean): Doubt[] {
  const declared = (side: "before" | "after") =>
    files.flatMap((file) => testsIn(file.path, file[side]?.text ?? "").map((test) => ({ ...test, path: file.path })));
  const [before, after] = [declared("before"), declared("after")];
  const nameOf = ({ name }: DeclaredTest) => essence(name);
  const vanished = withoutMatches(before, after, nameOf);
  const newBodies = phrasesIn(vanished.length ? withoutMatches(after, before, nameOf).map(({ body }) => body) : []);
  // A test whose body stands under a new name was renamed.
  const deleted = vanished.filter(({ body }) => !survivesIn(newBodies, body));
  const shrunk = new Set(withoutMatches(before, after, ({ path }) => path).map(({ path }) => path));
  const lost = (deleted.length || after.length >= before.length ? deleted : vanished).filter(
    ({ path }) => shrunk.has(path) || !passesAsItWas(path),
  );

  const names = new Map(files.map(({ path }) => [path, [] as string[]]));
  for (const { path, name } of lost) names.get(path)?.push(codeSpan(oneLine(name, 80)));
  const doubts = [...names]
    .filter(([, gone]) => gone.length)
    .map(([file, gone]) => ({ kind: "deleted", file, text: `a test is gone: ${firstFew(gone, 3).join(", ")}` }));
  return [...doubts, ...deletedScripts(files)];
}

function deletedScripts(files: SortedFile[]): Doubt[] {
  const gone = files.filter((file) => !file.after && isUnreadTest(file));
  const remaining = phrasesIn(gone.length ? files.map(({ after }) => after?.text ?? "") : []);
  return gone
    .filter(({ before }) => !survivesIn(remaining, before?.text ?? ""))
    .map(({ path }) => ({ kind: "deleted", file: path, text: "this test file is gone" }));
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

/** Whether at least half of some code's statements are among the phrases. */
function survivesIn(phrases: Set<string>, code: string): boolean {
  const telling = code.split(/[\n;{]/).filter((statement) => essence(statement).length > 5);
  const survives = (statement: string) => phrasesOf(statement).every((phrase) => phrases.has(phrase));
  return telling.filter(survives).length >= telling.length / 2;
}

function phrasesIn(texts: string[]): Set<string> {
  return new Set(texts.flatMap(phrasesOf));
}

/** Each run of up to four words, which a formatter leaves as they are. */
function phrasesOf(text: string): string[] {
  const words = text.match(/[\p{L}\p{N}]+/gu) ?? [];
  return words.flatMap((_word, at) => [1, 2, 3, 4].map((length) => words.slice(at, at + length).join(" ")));
}
