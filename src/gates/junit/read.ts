import { existsSync } from "node:fs";
import { resolve, sep } from "node:path";
import { StringDecoder } from "node:string_decoder";
import sax from "sax";
import { globSync } from "tinyglobby";
import { decode } from "../../common/encoding.ts";
import { orUndefined } from "../../common/errors.ts";
import { checkSize, pathIn, readSlice, sizeOf } from "../../common/files.ts";
import { KB, LIMITS } from "../../common/limits.ts";
import { readChunks } from "../../common/lines.ts";
import { plain } from "../../common/text.ts";
import { fromFolder } from "../globs.ts";
import type { TestCase } from "./test-case.ts";

const MESSAGE = 600;

const OTHER_FORMATS: [RegExp, string][] = [
  [
    /^(TAP version|1\.\.\d|(not )?ok )/m,
    "TAP. Use the runner's JUnit reporter, as in node --test --test-reporter=junit, or pipe it through tap-junit",
  ],
  [/<TestRun\b/, "TRX. Add the package JunitXml.TestLogger, and use dotnet test --logger junit"],
  [
    /"Action" ?: ?"/,
    "the output of go test -json. Use gotestsum --junitfile, or pipe it through go-junit-report -parser gojson",
  ],
  [/^\s*[[{]/, "JSON. Use the runner's JUnit reporter; ralph init finds it"],
];

export function reportFiles(dir: string, junit: string): string[] {
  const path = pathIn(dir, junit);
  return existsSync(path) && /\.xml$/i.test(path)
    ? [path]
    : globSync(fromFolder(dir, junit), { cwd: dir, dot: true })
        .map((found) => resolve(dir, found))
        .sort();
}

/** A glob may match other files too. */
export function looksLikeReport(path: string): boolean {
  return /<testsuite/.test(beginningOf(path));
}

function beginningOf(path: string): string {
  return orUndefined(() => decode(readSlice(path, 0, 4 * KB)).text) ?? "";
}

/** Reads a JUnit report as a stream. `dir` is taken out of names, since worktrees differ in it. */
export function readReport(path: string, dir: string): TestCase[] {
  checkSize(path, sizeOf(path), LIMITS.report);
  const [, format] = (!looksLikeReport(path) && OTHER_FORMATS.find(([sign]) => sign.test(beginningOf(path)))) || [];
  if (format) throw new Error(`${path} is not JUnit, but ${format}`);
  const cases: TestCase[] = [];
  let hasUniqueNames = false;
  const open: { tag: string; name: string }[] = [];
  let current: TestCase | undefined;
  let classless = false;
  // Node runs a test that is marked to do, and minds no failure of it.
  let isToDo = false;
  let complete = false;
  const parser = sax.parser(true);
  // Runners put raw control characters into reports, so only a missing end is fatal.
  parser.onerror = () => parser.resume();
  parser.onopentag = ({ name: tag, attributes }) => {
    const value = (key: string) => String(attributes[key] ?? "").replaceAll(dir + sep, "");
    if (open.push({ tag, name: value("name") }) > LIMITS.nesting)
      throw new Error(`${path} is nested past the limit of ${LIMITS.nesting} levels`);
    hasUniqueNames ||= (tag === "testsuite" && value("name") === "pytest") || value("name") === "go.version";
    if (tag === "testcase") {
      const suites = open.filter((each) => each.tag === "testsuite").map((each) => each.name);
      const parts = [...new Set([...suites, value("classname")]), value("name")].filter(Boolean);
      current = {
        name: parts.join(" > "),
        result: /^(notrun|disabled|skipped)$/.test(value("status")) ? "skipped" : "passed",
      };
      // vitest and node name such a case after its file; pytest gives it no class.
      if (/^\S+\.[cm]?[jt]sx?$/.test(value("name"))) current.file = value("name");
      if (value("file")) current.source = value("file");
      isToDo = false;
      classless = !value("classname");
      if (cases.push(current) > LIMITS.tests)
        throw new Error(`${path} has more than the limit of ${LIMITS.tests} tests`);
    } else if (current?.result === "passed" && tag === "skipped") {
      current.result = "skipped";
      isToDo = value("type") === "todo";
    } else if (current && isFailure(tag) && !isToDo)
      Object.assign(current, { result: "failed", message: value("message").slice(0, MESSAGE) });
  };
  parser.ontext = parser.oncdata = (text) => {
    if (!current || !isFailure(open.at(-1)?.tag) || current.result !== "failed") return;
    const { message = "" } = current;
    if (text.trim())
      current.message = plain((text.includes(message) ? text : `${message}\n${text}`).trim().slice(0, MESSAGE));
  };
  parser.onclosetag = (tag) => {
    open.pop();
    if (tag === "error" && current && classless) current.file = open.at(-1)?.name;
    if (tag === "testcase") current = undefined;
    if (!open.length && tag.startsWith("testsuite")) complete = true;
  };
  const wide = decode(readSlice(path, 0, 4)).encode("<").length === 2;
  const decoder = new StringDecoder(wide ? "utf16le" : "utf8");
  readChunks(path, 0, (chunk) => parser.write(decoder.write(chunk)));
  if (!complete) throw new Error(`${path} is not a complete JUnit report`);
  // Where no two tests share a name, a repeat is always another attempt.
  return hasUniqueNames ? [...new Map(cases.map((test) => [test.name, test])).values()] : cases;
}

function isFailure(tag: string | undefined): boolean {
  return tag === "failure" || tag === "error";
}
