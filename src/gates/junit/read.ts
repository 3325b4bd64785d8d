import { existsSync } from "node:fs";
import { resolve, sep } from "node:path";
import { StringDecoder } from "node:string_decoder";
import sax from "sax";
import { globSync } from "tinyglobby";
import { decode } from "../../common/encoding.ts";
import { checkSize, pathIn, readSlice, sizeOf } from "../../common/files.ts";
import { LIMITS } from "../../common/limits.ts";
import { readChunks } from "../../common/lines.ts";
import { plain } from "../../common/text.ts";
import { fromFolder } from "../globs.ts";

const MESSAGE = 600;

export interface TestCase {
  /** Suites, class and name. It need not be unique. */
  name: string;
  result: "passed" | "failed" | "skipped";
  message?: string;
  /** Set when this stands for a whole file, which failed to load or has no tests yet. */
  file?: string;
}

export function reportFiles(dir: string, junit: string): string[] {
  const path = pathIn(dir, junit);
  return existsSync(path) && /\.xml$/i.test(path)
    ? [path]
    : globSync(fromFolder(dir, junit), { cwd: dir, dot: true })
        .map((found) => resolve(dir, found))
        .sort();
}

/** Reads a JUnit report as a stream. `dir` is taken out of names, since worktrees differ in it. */
export function readReport(path: string, dir: string): TestCase[] {
  checkSize(path, sizeOf(path), LIMITS.report);
  const cases: TestCase[] = [];
  const open: { tag: string; name: string }[] = [];
  let current: TestCase | undefined;
  let classless = false;
  let complete = false;
  const parser = sax.parser(true);
  // Runners put raw control characters into reports, so only a missing end is fatal.
  parser.onerror = () => parser.resume();
  parser.onopentag = ({ name: tag, attributes }) => {
    const value = (key: string) => String(attributes[key] ?? "").replaceAll(dir + sep, "");
    if (open.push({ tag, name: value("name") }) > LIMITS.nesting)
      throw new Error(`${path} is nested past the limit of ${LIMITS.nesting} levels`);
    if (tag === "testcase") {
      const suites = open.filter((each) => each.tag === "testsuite").map((each) => each.name);
      const parts = [...new Set([...suites, value("classname")]), value("name")].filter(Boolean);
      current = {
        name: parts.join(" > "),
        result: /^(notrun|disabled|skipped)$/.test(value("status")) ? "skipped" : "passed",
      };
      // vitest and node name such a case after its file; pytest gives it no class.
      if (/^\S+\.[cm]?[jt]sx?$/.test(value("name"))) current.file = value("name");
      classless = !value("classname");
      if (cases.push(current) > LIMITS.tests)
        throw new Error(`${path} has more than the limit of ${LIMITS.tests} tests`);
    } else if (current && tag === "skipped") current.result = "skipped";
    else if (current && isFailure(tag) && current.result !== "skipped")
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
  return cases;
}

function isFailure(tag: string | undefined): boolean {
  return tag === "failure" || tag === "error";
}
