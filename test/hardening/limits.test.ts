import { expect, test } from "vitest";
import { Project } from "../support/project.ts";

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
])("%s past a limit is refused (%#)", async (name, content, command, said) => {
  const project = new Project({ "PROMPT.md": "Go", [name]: content() }, { git: false });
  expect(await project.ralph(command(name))).toMatchObject({ code: 2, stderr: expect.stringContaining(said) });
});
