import fc from "fast-check";
import { expect, test } from "vitest";
import { parseArgv } from "../../src/options/argv.ts";
import { parseSlash } from "../../src/options/slash.ts";
import { RUNNER_KEYS, SESSION_KEYS } from "../../src/options/table.ts";

const parse = (raw) => parseSlash(raw, SESSION_KEYS);
const three = { max_iterations: 3 };

test.each([
  ["Build it --max-iterations 3", "Build it", three],
  ["--max-iterations=3 Build it", "Build it", three],
  ["Build --max-iterations 3 it\n\n  well", "Build it\n\n  well", three],
  ['--max-iterations 3 " Build it "', " Build it ", three],
  ["“Build it” —max-iterations 3", "Build it", three],
  ["„Build it“ –max‑iterations\u00a03", "Build it", three],
  ["「修复它」　－－max-iterations＝３", "修复它", three],
  ["“修复它”--max-iterations 3", "修复它", three],
  ["'Don't stop' --max-iterations '3'", "Don't stop", three],
  ['"Explain --max-iterations 9" --max-iterations 3', "Explain --max-iterations 9", three],
  ['"Say "hi" --max-iterations 9 times" --max-iterations 3', 'Say "hi" --max-iterations 9 times', three],
  ['"Cut a 5" nail" --max-iterations 3', 'Cut a 5" nail', three],
  ['"C:\\dir\\" --max-iterations 3', "C:\\dir\\", three],
  ['"a" and "b"', '"a" and "b"', {}],
  ['"Login" is broken', '"Login" is broken', {}],
  ["It's the users' --max-iterations 3", "It's the users'", three],
  ['"Deploy" --prod --max-iterations 3', "Deploy --prod", three],
  [
    "Add --json, --yolo --model x --no-verify --max-size 4 -v",
    "Add --json, --yolo --model x --no-verify --max-size 4 -v",
    {},
  ],
  ["Run `git tag --verify v1` first", "Run `git tag --verify v1` first", {}],
  ["Go — and go - on\n---\nend", "Go — and go - on\n---\nend", {}],
  [
    'Go --completion-promise “ALL  DONE” --completion-promise "it\'s <b>"',
    "Go",
    { completion_promise: ["ALL DONE", "it's <b>"] },
  ],
  [
    'Go --verify "npm test -- --max-time 1" --verify=\'grep "a b" f\'',
    "Go",
    { verify: ["npm test -- --max-time 1", 'grep "a b" f'] },
  ],
  ['Go --verify "grep \\"a b\\" f"', "Go", { verify: ['grep "a b" f'] }],
  [
    "--no-checkpoints Go --max-tokens 1.5M --max-time 1h30m",
    "Go",
    { no_checkpoints: true, max_tokens: 1_500_000, max_time: "1h30m" },
  ],
])("%j", (raw, prompt, flags) => {
  expect(parse(raw)).toEqual({ prompt, flags });
});

test.each([
  ["Go --max-iteration 3", "--max-iteration is not an option. Type --max-iterations N."],
  ['"Go" --max_iterations 3', "Type --max-iterations N"],
  ["Go -max-iterations 3", "Type --max-iterations N"],
  ["Go --max-iter=3", "Type --max-iterations N"],
  ["Go --completion-promse X", "Type --completion-promise TEXT"],
  [
    "Go --max-iterations lots",
    '--max-iterations takes a whole number, not "lots". Type, for example: --max-iterations 20',
  ],
  ["Go --max-iterations -1", "takes a whole number"],
  ["Go --completion-promise --max-iterations 3", "--completion-promise needs a value"],
  ["Go --max-time 8", "takes a time with its unit"],
  ['Go --verify "npm test', "The quote after --verify is not closed"],
])("refuses %j", (raw, message) => {
  expect(() => parse(raw)).toThrow(message);
});

test("any prompt without our flags comes through unchanged, quoted or not", () => {
  const text = fc.string({
    unit: fc.oneof(fc.constantFrom(..."'\"`$\\\n -()"), fc.string({ unit: "grapheme", maxLength: 1 })),
  });
  const property = fc.property(text, (middle) => {
    const prompt = `Do ${middle} it`;
    expect(parse(`--min-iterations 1 ${prompt} --max-iterations 3`).prompt).toBe(prompt);
    const quotable = prompt.replace(/["“”„‟＂]/g, "");
    expect(parse(`"${quotable}" --max-iterations 3`)).toEqual({ prompt: quotable, flags: three });
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
});

test("a terminal's arguments: aliases, curly quotes, and what follows --", () => {
  expect(parseArgv(["--tool", "codex", "Go", "—verify", "“npm", "test”", "--", "--x", "y"], RUNNER_KEYS)).toEqual({
    words: ["Go"],
    flags: { agent: "codex", verify: ["npm test"], agent_args: ["--x", "y"] },
  });
  expect(() => parseArgv(["--verfy", "x"], RUNNER_KEYS)).toThrow("Type --verify CMD");
  expect(() => parseArgv(["--agent", "cursor"], RUNNER_KEYS)).toThrow("one of claude, codex");
});

test.each([
  ["Fix it --proof strict", "Fix it", "strict"],
  ['Fix it --proof="off"', "Fix it", "off"],
  ["Add a --proof flag", "Add a --proof flag", undefined],
  ["Document --proof", "Document --proof", undefined],
])("--proof counts only with one of its values: %s", (raw, prompt, proof) => {
  const parsed = parseSlash(raw, SESSION_KEYS);
  expect(parsed.prompt).toEqual(prompt);
  expect(parsed.flags.proof).toEqual(proof);
});
