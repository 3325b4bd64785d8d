// Files that are part code and part judge: manifests, and Rust source with its tests.

import { posix } from "node:path";
import { orUndefined } from "../common/errors.ts";
import { collapse, type Splice, splice } from "../common/text.ts";
import { scriptsNamed } from "./scripts.ts";

interface Merging {
  /** Words of the checks, which tell the scripts that they run from the rest. */
  words: string[];
  /** Tests that only `code` has stay in it. */
  keepNewTests: boolean;
}

/** The text of `code`, with its judging parts as `judge` has them. Unchanged where the two agree on those. */
export type Merger = (code: string, judge: string, merging: Merging) => string;

/** A part of a text. Parts of two versions are paired by key. */
interface Span {
  key: string;
  start: number;
  end: number;
}

const JSON_KEYS = "jest mocha ava tap c8 nyc vitest eslintConfig eslintIgnore prettier xo standard babel".split(" ");
const PYTHON_TOOLS = /^(tool[.:])?(pytest|coverage|mypy|pyright|ruff|flake8|pylint|pycodestyle|black|isort|tox|ty)\b/;
const CARGO_SECTIONS = /^((workspace\.)?lints\b|test$|profile\.test\b)/;

const MERGERS: [RegExp, Merger][] = [
  [/^package\.json$/, mergePackage],
  [/^(pyproject\.toml|setup\.cfg)$/, (code, judge) => transplant(code, judge, (text) => sections(text, PYTHON_TOOLS))],
  [/^Cargo\.toml$/, mergeCargo],
  // All of these is judge, but for the dependencies.
  [/^pom\.xml$/, (code, judge) => allButDependencies(code, judge, mavenDependencies, "</project>")],
  [
    /\.gradle(\.kts)?$/,
    (code, judge) => allButDependencies(code, judge, (text) => blocks(text, /^dependencies *\{/gm)),
  ],
  [/\.rs$/, (code, judge, { keepNewTests }) => transplant(code, judge, rustTests, keepNewTests)],
];

export function mergerFor(path: string): Merger | undefined {
  return MERGERS.find(([name]) => name.test(posix.basename(path)))?.[1];
}

export function withoutRustTests(text: string): string {
  return transplant(text, "", rustTests);
}

function mergePackage(code: string, judge: string, { words }: Merging): string {
  type Manifest = Record<string, unknown> & { scripts?: Record<string, unknown> };
  const [ours, theirs] = [code, judge || "{}"].map((text) => orUndefined(() => JSON.parse(text.trim()) as Manifest));
  if (!ours || !theirs) return code;
  const scripts = { ...ours.scripts };
  const mixed: Manifest = { ...ours };
  for (const key of JSON_KEYS) mixed[key] = theirs[key];
  for (const name of scriptsNamed(Object.keys({ ...scripts, ...theirs.scripts }), words)) {
    scripts[name] = theirs.scripts?.[name];
    mixed.scripts = scripts;
  }
  if (JSON.stringify(mixed) === JSON.stringify(ours)) return code;
  return `${JSON.stringify(mixed, undefined, /^[ \t]+/m.exec(code)?.[0])}\n`;
}

function mergeCargo(code: string, judge: string): string {
  const switchedOff = /^(autotests|test|doctest) *= *false.*\n?/gm;
  const mixed = transplant(code, judge, (text) => sections(text, CARGO_SECTIONS));
  return mixed.replace(switchedOff, (line) => (judge.includes(line.trim()) ? line : ""));
}

function allButDependencies(code: string, judge: string, find: (text: string) => Span[], closing?: string): string {
  const rest = (text: string) => collapse(transplant(text, "", find));
  return !judge || rest(code) === rest(judge) ? code : transplant(judge, code, find, false, closing);
}

/** Gives `host` the parts of `donor` in place of its own. Those that it lacks go at its end, or before `closing`. */
function transplant(
  host: string,
  donor: string,
  find: (text: string) => Span[],
  keepOwn = false,
  closing = "",
): string {
  const given = new Map(find(donor).map(({ key, start, end }) => [key, donor.slice(start, end)]));
  const edits: Splice[] = [];
  for (const { key, start, end } of find(host)) {
    const text = given.get(key) ?? (keepOwn ? undefined : "");
    if (text !== undefined) edits.push({ start, end, text });
    given.delete(key);
  }
  const end = Math.max(0, host.lastIndexOf(closing));
  for (const text of given.values()) edits.push({ start: end, end, text: `\n${text}\n` });
  return splice(host, edits);
}

/** The sections of a TOML or INI text whose names match. */
function sections(text: string, names: RegExp): Span[] {
  const headers = [...text.matchAll(/^\[+([\w.:"* -]+)\]+[ \t\r]*(#.*)?$/gm)];
  const spans = headers.map(({ index, 1: key = "" }, at) => {
    const body = text.slice(index, headers[at + 1]?.index).trimEnd();
    return { key, start: index, end: index + body.length };
  });
  return numbered(spans.filter(({ key }) => names.test(key)));
}

function mavenDependencies(text: string): Span[] {
  const found = [...text.matchAll(/<dependencies>[\s\S]*?<\/dependencies>/g)];
  return numbered(found.map(({ index, 0: whole }) => ({ key: "", start: index, end: index + whole.length })));
}

function rustTests(text: string): Span[] {
  return blocks(
    text,
    /#\[(?:cfg\((?:all\()?test\b.*|(?:\w+::)?test)\]\s*(?:#\[.*\]\s*)*(?:pub )?(?:mod|(?:async )?fn) (\w+)/g,
  );
}

/** From each opening to the end of its braces, or its semicolon. One inside another is left out. */
function blocks(text: string, opening: RegExp): Span[] {
  const spans: Span[] = [];
  for (const { index, 1: key = "" } of text.matchAll(opening)) {
    if (index >= (spans.at(-1)?.end ?? 0)) spans.push({ key, start: index, end: endOfBlock(text, index) });
  }
  return numbered(spans);
}

function endOfBlock(text: string, start: number): number {
  const token = /\/\/.*|\/\*[\s\S]*?\*\/|\br(#*)"[\s\S]*?"\1|"(?:[^"\\]|\\[\s\S])*"|'(?:[^'\\]|\\.)'|[{};]/g;
  token.lastIndex = start;
  let depth = 0;
  for (let found = token.exec(text); found; found = token.exec(text)) {
    if (found[0] === "{") depth++;
    if (found[0] === "}") depth--;
    if (depth <= 0 && (found[0] === "}" || found[0] === ";")) return token.lastIndex;
  }
  return text.length;
}

/** Parts with one name are told apart by their order. */
function numbered(spans: Span[]): Span[] {
  const counts = new Map<string, number>();
  return spans.map((span) => {
    const count = (counts.get(span.key) ?? 0) + 1;
    counts.set(span.key, count);
    return { ...span, key: `${span.key} ${count}` };
  });
}
