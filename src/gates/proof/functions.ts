// Which functions of a change are worth emptying.

import { withoutMatches } from "../../common/lists.ts";
import { codeSpan } from "../../common/text.ts";
import { emptied } from "../../project/functions/empty.ts";
import { functionsIn } from "../../project/functions/find.ts";
import { rustTests } from "../../project/mixed-files.ts";
import type { Overlay } from "../../workspace/copies/project-copy.ts";
import type { SortedChange, SortedFile } from "../judge/sort.ts";
import { isProductSource } from "./overlays.ts";

const MOST_TRIED = 3;

export interface ChangedFunction {
  path: string;
  name: string;
  /** How many of that name come before it in its file. */
  ordinal: number;
  isNew: boolean;
}

/** The functions that the change adds, or if it adds none, those that it changes. The likeliest to be tested come first. */
export function functionsToEmpty(files: SortedFile[]): ChangedFunction[] {
  const sources = files.filter(isProductSource);
  const old = sources.flatMap(({ path, before }) => productFunctions(path, before?.text ?? ""));
  const [oldNames, oldTexts] = [new Set(old.map(({ name }) => name)), new Set(old.map(({ text }) => text))];
  const wordsOfTests = new Set(files.flatMap(newWordsOfTests));

  const changed = sources
    .flatMap(({ path, after }) => productFunctions(path, after?.text ?? ""))
    .filter(({ text }) => !oldTexts.has(text))
    .map((each) => ({ ...each, isNew: !oldNames.has(each.name), isNamed: wordsOfTests.has(each.name) }))
    // A callback inside another function is a part of that one.
    .filter(({ isInner, isNew, isNamed }) => !isInner || isNamed || !isNew);
  // Many of one name, such as constructors, are alike, and would take every try.
  const promiseOf = ({ isNamed, name, ordinal }: (typeof changed)[number]) =>
    4 * Number(isNamed && !name.startsWith("__")) + 2 * Number(!name.startsWith("_")) + Number(!ordinal);
  const added = changed.filter(({ isNew }) => isNew);
  return (added.length ? added : changed)
    .toSorted((a, b) => promiseOf(b) - promiseOf(a) || b.text.length - a.text.length)
    .slice(0, MOST_TRIED)
    .map(({ path, name, ordinal, isNew }) => ({ path, name, ordinal, isNew }));
}

/** An overlay with one function emptied as well. */
export function emptiedIn(overlay: Overlay, { files }: SortedChange, chosen: ChangedFunction, holds: boolean): Overlay {
  const { path, name, ordinal } = chosen;
  const overlaid = overlay.get(path);
  const text =
    overlaid && "text" in overlaid ? overlaid.text : (files.find((file) => file.path === path)?.after?.text ?? "");
  const { found } = productFunctions(path, text).filter((each) => each.name === name)[ordinal] ?? {};
  return new Map([...overlay, [path, { text: found ? emptied(text, found, { holds }) : text }]]);
}

export function showFunction({ name }: ChangedFunction): string {
  return codeSpan(`${name}()`);
}

function productFunctions(path: string, text: string) {
  const tests = path.endsWith(".rs") ? rustTests(text) : [];
  const counts = new Map<string, number>();
  let outerEnd = 0;
  return functionsIn(path, text)
    .filter(({ start }) => !tests.some((span) => span.start <= start && start < span.end))
    .map((found) => {
      const { name, start, end } = found;
      const ordinal = counts.get(name) ?? 0;
      const isInner = start < outerEnd;
      counts.set(name, ordinal + 1);
      outerEnd = Math.max(outerEnd, end);
      return { path, name, ordinal, isInner, found, text: text.slice(start, end).replace(/\s/g, "") };
    });
}

function newWordsOfTests({ path, role, before, after }: SortedFile): string[] {
  const linesOf = (text = "") => {
    const spans = path.endsWith(".rs") ? rustTests(text) : [];
    return (role === "code" ? spans.map(({ start, end }) => text.slice(start, end)).join("\n") : text).split("\n");
  };
  const added = withoutMatches(linesOf(after?.text), linesOf(before?.text), (line) => line.trim());
  return added.flatMap((line) => line.match(/[\w$]+/g) ?? []);
}
