// Files that are part code and part judge: manifests, and Rust source with its tests.

import { posix } from "node:path";
import { collapse, type Splice, splice } from "../common/text.ts";
import { type Manifest, manifestIn, scriptsNamed } from "./scripts.ts";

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

const DENO_KEYS = "test lint fmt exclude compilerOptions coverage".split(" ");
const PACKAGE_KEYS = "jest mocha ava tap c8 nyc vitest eslintConfig eslintIgnore prettier xo standard babel".split(" ");
const PYTHON_TOOLS = /^(tool[.:])?(pytest|coverage|mypy|pyright|ruff|flake8|pylint|pycodestyle|black|isort|tox|ty)\b/;
const CARGO_SECTIONS = /^((workspace\.)?lints\b|test$|profile\.test\b)/;

const MAVEN_DEPENDENCIES = /<dependencies>[\s\S]*?<\/dependencies>/g;
const MIX_DEPENDENCIES = /^( +)defp? deps\b[\s\S]*?^\1end/gm;
const SWIFT_DEPENDENCIES = /\bdependencies: *\[(?:[^[\]]|\[[^[\]]*\])*\]/g;
const MESON_TESTS = /^[ \t]*(test\(|subdir\('tests?')(?:[^()]|\([^()]*\))*\)/gm;
const SOLUTION_TESTS = /^Project\(.*Tests?\b.*\r?\n[\s\S]*?^EndProject\b/gm;
const CMAKE_TARGETS =
  /^[ \t]*((?:add_library|add_executable|target_\w+|find_package|project|set|list) ?\(\s*[^\s()]+)[^()]*\)/gim;

const MERGERS: [RegExp, Merger][] = [
  [/^package\.json$/, mergeJson("scripts", PACKAGE_KEYS)],
  [/^deno\.jsonc?$/, mergeJson("tasks", DENO_KEYS)],
  [/^composer\.json$/, mergeJson("scripts", [])],
  [/^(pyproject\.toml|setup\.cfg)$/, (code, judge) => transplant(code, judge, (text) => sections(text, PYTHON_TOOLS))],
  [/^Cargo\.toml$/, mergeCargo],
  // All of these is judge, but for the dependencies.
  [
    /^pom\.xml$/,
    (code, judge) => allButDependencies(code, judge, (text) => matches(text, MAVEN_DEPENDENCIES), "</project>"),
  ],
  [
    /\.gradle(\.kts)?$/,
    (code, judge) => allButDependencies(code, judge, (text) => blocks(text, /^dependencies *\{/gm)),
  ],
  [/^CMakeLists\.txt$|\.cmake$/, (code, judge) => allButDependencies(code, judge, cmakeTargets)],
  [/^mix\.exs$/, (code, judge) => allButDependencies(code, judge, (text) => matches(text, MIX_DEPENDENCIES))],
  [/^Package\.swift$/, (code, judge) => allButDependencies(code, judge, (text) => matches(text, SWIFT_DEPENDENCIES))],
  [/^meson\.build$/, (code, judge) => transplant(code, judge, (text) => matches(text, MESON_TESTS))],
  [/\.sln$/, (code, judge) => transplant(code, judge, (text) => matches(text, SOLUTION_TESTS))],
  [/\.rs$/, (code, judge, { keepNewTests }) => transplant(code, judge, rustTests, keepNewTests)],
];

export function mergerFor(path: string): Merger | undefined {
  return MERGERS.find(([name]) => name.test(posix.basename(path)))?.[1];
}

export function withoutRustTests(text: string): string {
  return transplant(text, "", rustTests);
}

/** For a manifest in JSON: the tools' settings under `keys` are judge, and so are the scripts in use. */
function mergeJson(scriptsKey: string, keys: string[]): Merger {
  return (code, judge, { words }) => {
    const [ours, theirs] = [code, judge || "{}"].map(manifestIn);
    if (!ours || !theirs) return code;
    const scriptsOf = (manifest: Manifest): Manifest => ({ ...(manifest[scriptsKey] as Manifest) });
    const [scripts, theirScripts] = [scriptsOf(ours), scriptsOf(theirs)];
    const mixed = { ...ours };
    for (const key of keys) mixed[key] = theirs[key];
    for (const name of scriptsNamed(Object.keys({ ...scripts, ...theirScripts }), words)) {
      scripts[name] = theirScripts[name];
      mixed[scriptsKey] = scripts;
    }
    if (JSON.stringify(mixed) === JSON.stringify(ours)) return code;
    return `${JSON.stringify(mixed, undefined, /^[ \t]+/m.exec(code)?.[0])}\n`;
  };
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

function matches(text: string, pattern: RegExp): Span[] {
  const found = [...text.matchAll(pattern)];
  return numbered(found.map(({ index, 0: whole }) => ({ key: "", start: index, end: index + whole.length })));
}

/** The commands that say what the product is built from. */
function cmakeTargets(text: string): Span[] {
  const found = [...text.matchAll(CMAKE_TARGETS)].filter(([, head = ""]) => !/test/i.test(head));
  return numbered(found.map(({ index, 0: whole, 1: key = "" }) => ({ key, start: index, end: index + whole.length })));
}

export function rustTests(text: string): Span[] {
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
