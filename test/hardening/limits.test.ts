import { expect, test } from "vitest";
import { Project, RALPH } from "../support/project.ts";

const MB = 1024 * 1024;
const bomb = [
  "a: &a [x, x, x, x, x, x, x, x, x]",
  ..."bcdefghi".split("").map((name, at) => `${name}: &${name} [${`*${"abcdefgh"[at]}, `.repeat(9)}]`),
].join("\n");
const PLAN = (name) => ["plan", name];
const RUN = () => ["run", "PROMPT.md", "--dry-run"];

test.each([
  ["PROMPT.md", () => "x".repeat(MB + 1), RUN, "over the limit of 1 MB"],
  [".claude/ralph.yaml", () => "#".repeat(MB), RUN, "over the limit of 64 KB"],
  [".claude/ralph.yaml", () => bomb, RUN, "aliases expand past the limit of 100"],
  [
    ".claude/ralph-loop.local.md",
    () => `---\na: ${"[".repeat(50_000)}\n---\nTask`,
    () => ["resume"],
    "nested past the limit of 64",
  ],
  [".claude/ralph-loop.local.md", () => `---\n---\n${"x".repeat(4 * MB)}`, () => ["resume"], "over the limit of 4 MB"],
  ["prd.json", () => " ".repeat(8 * MB + 1), PLAN, "over the limit of 8 MB"],
  ["prd.json", () => "[".repeat(MB), PLAN, "nested past the limit of 64"],
  ["prd.json", () => `${"[".repeat(70)}${"]".repeat(70)}`, PLAN, "nested past the limit of 64"],
  ["prd.yaml", () => "- ".repeat(100_000), PLAN, "nested past the limit of 64"],
  ["prd.yaml", () => bomb, PLAN, "aliases expand past the limit of 100"],
  ["plan.md", () => "- [ ] a\n".repeat(10_001), PLAN, "limit of 10000 stories"],
  ["plan.md", () => "## Task: a\n".repeat(10_001), PLAN, "limit of 10000 stories"],
  ["plan.md", () => "a\n".repeat(MB), PLAN, "limit of 200000 lines"],
  ["issues.jsonl", () => '{"id":1}\n'.repeat(10_001), PLAN, "limit of 10000 stories"],
  ["tasks.json", () => `{"master":{"tasks":[${'{"id":1},'.repeat(10_001)}]}}`, PLAN, "limit of 10000 stories"],
])("%s past a limit is refused (%#)", async (name, content, command, said) => {
  const project = new Project({ "PROMPT.md": "Go", [name]: content() }, { git: false });
  expect(await project.ralph(command(name))).toMatchObject({ code: 2, stderr: expect.stringContaining(said) });
});

const CASES = (count) => `<testsuite>${'<testcase classname="a.Class" name="a test"/>\n'.repeat(count)}</testsuite>`;
const JUNIT = "run Go --agent-command true --max-iterations 1 --verify 'touch r.xml' --junit r.xml";

test.each([
  ["8 MB of YAML", "a.yaml", () => `stories:\n${"- id: a\n".repeat(1_000_000)}`, "plan a.yaml", "too much YAML"],
  ["a million tests", "r.xml", () => CASES(1_000_000), JUNIT, "more than the limit of 200000 tests"],
])("%s under a 2 GB memory cap is refused", async (_what, name, content, args, said) => {
  const project = new Project({ [name]: content() }, { git: false });
  const { code, stderr } = await project.spawn("sh", ["-c", `ulimit -v 2097152; exec node '${RALPH}' ${args}`]).done;
  expect(code).toBe(2);
  expect(stderr).toContain(said);
});
