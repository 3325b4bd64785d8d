import assert from "node:assert/strict";
import { stringify } from "yaml";
import { orUndefined } from "../../src/common/errors.ts";
import { parseSlash } from "../../src/options/slash.ts";
import { SESSION_KEYS } from "../../src/options/table.ts";
import { parsePlan } from "../../src/plans/file.ts";
import { findTags } from "../../src/rules/tags.ts";
import { parseState } from "../../src/store/state-format.ts";
import { PIECES } from "../../test/hardening/pieces.ts";
import { Project, plan, RALPH, STATE, story } from "../../test/support/project.ts";
import { nodeWithPeak, report } from "./measure.ts";

/** Each input at ten times a large usual size, as a whole command. */
export async function inputs(): Promise<void> {
  const stories = Array.from({ length: 500 }, (_, at) => story(`S${at}`, { description: "words ".repeat(60) }));
  const prompt = "A line of the task.\n".repeat(5000);
  const cases = `<testcase classname="suite" name="a test"/>`.repeat(50_000);
  const junit = [
    "--agent-command",
    "true",
    "--verify",
    "touch junit.xml",
    "--junit",
    "junit.xml",
    "--max-iterations",
    "1",
  ];
  const table: [string, string, unknown, string[]][] = [
    ["prompt file, 100 KB", "PROMPT.md", prompt, ["run", "--dry-run"]],
    [
      "settings, 200 checks",
      ".claude/ralph.yaml",
      `verify:\n${"  - npm run check\n".repeat(200)}`,
      ["run", "Go", "--dry-run"],
    ],
    ["state file, 100 KB", STATE, `---\nactive: true\n---\n${prompt}`, ["status"]],
    ["JSON plan, 500 stories", "prd.json", plan(...stories), ["plan"]],
    ["YAML plan, 500 stories", "prd.yaml", stringify(plan(...stories)), ["plan"]],
    ["checklist, 2,000 items", "fix_plan.md", "- [ ] Do a thing\n".repeat(2000), ["plan"]],
    ["JUnit report, 50,000 tests, read twice", "junit.xml", `<testsuite>${cases}</testsuite>`, ["run", "Go", ...junit]],
  ];
  for (const [what, name, content, args] of table) {
    const { ms, mb, status } = nodeWithPeak(new Project({ [name]: content }, { git: false }), [RALPH, ...args]);
    assert.equal(status, name === "junit.xml" ? 1 : 0);
    report(what, ms, "ms", {}, `${mb.toFixed(0)} MB`);
  }
}

/** Repeats every pair of a parser's pieces. Eight times the text takes 8 times as long if it is linear, and 64 if not. */
export async function slowCases(): Promise<void> {
  const parsers: [string, string[], (text: string) => unknown][] = [
    ["arguments", PIECES.arguments, (text) => parseSlash(`"${text}`, SESSION_KEYS)],
    ["promise", PIECES.promise, (text) => findTags(`${text} <promise>A</promise>`, "promise")],
    ["state file", PIECES.yaml, (text) => parseState(`---\n${text}\n---\nTask`, "")],
    ["YAML plan", PIECES.yaml, (text) => parsePlan(text, "a.yaml")],
    ["JSON plan", PIECES.json, (text) => parsePlan(text, "a.json")],
    ["JSON Lines plan", PIECES.json, (text) => parsePlan(text, "a.jsonl")],
    ["checklist", PIECES.markdown, (text) => parsePlan(text, "a.md")],
    ["plan with headings", PIECES.headings, (text) => parsePlan(text, "a.md")],
  ];
  for (const [name, pieces, parse] of parsers) {
    const time = (unit: string, size: number) => {
      const text = unit.repeat(size / unit.length);
      const began = performance.now();
      orUndefined(() => parse(text));
      return performance.now() - began;
    };
    const units = pieces.flatMap((first, at) => pieces.slice(at).map((second) => first + second));
    const [worst = { unit: " ", ms: 0 }] = units
      .map((unit) => ({ unit, ms: time(unit, 32_000) }))
      .sort((a, b) => b.ms - a.ms);
    const best = (size: number) => Math.min(...[1, 2, 3].map(() => time(worst.unit, size)));
    const note = `${JSON.stringify(worst.unit)}, ${worst.ms.toFixed(0)} ms`;
    report(`${name}, slowest case, 32 KB / 4 KB`, best(32_000) / best(4000), "×", { most: 24 }, note);
  }
}
