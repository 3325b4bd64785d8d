import { expect, test } from "vitest";
import { adviceOn, leftOutOf } from "../../src/plans/advice.ts";
import { parsePlan } from "../../src/plans/file.ts";
import { readyStories } from "../../src/plans/order.ts";
import { mark, markdown, sample, sampleText, titles } from "../support/plan-texts.ts";

const lines = (...issues) => issues.map((issue) => (issue.id ? JSON.stringify(issue) : issue)).join("\n");
const beads = (...issues) => parsePlan(lines(...issues), "issues.jsonl");
const json = (value, reading) => parsePlan(JSON.stringify(value), "tasks.json", reading);
const ready = (plan) => readyStories(plan).map(({ id }) => id);

test("Cursor's todos are the stories, and the text below goes with each", () => {
  const plan = sample("cursor-todos.plan.md");
  expect(titles(plan)).toEqual([
    "passed: Count down the firing",
    "Ring a bell at zero",
    "left out: Send a text as well",
  ]);
  expect(plan.preamble).toContain("Play `bell.wav` once.");
  expect(mark(plan, [plan.stories[1]], true).text).toBe(plan.text.replace("pending", "completed"));
});

test("a Cursor plan with no todos is read as Markdown", () => {
  expect(titles(markdown("---\nname: a\ntodos: []\n---\n## Step 1: b\n"))).toEqual(["b"]);
});

test("Cursor's todos that are not valid YAML are refused, and not passed over", () => {
  const text = sampleText("cursor-todos.plan.md").replace("Ring a bell", "Ring: a bell");
  expect(() => markdown(text)).toThrow("plan.md, line 9: not valid YAML");
});

test("a Backlog.md task is one story, whose boxes are its criteria", () => {
  const plan = sample("one-task-file.md");
  expect(titles(plan)).toEqual(["Print shelf labels"]);
  expect(plan.stories[0].acceptanceCriteria).toEqual([
    "A sheet holds 24 labels",
    "Prices show two decimals",
    "The linter passes",
  ]);
  expect(mark(plan, plan.stories, true).text).toBe(plan.text.replace("To Do", "Done").replaceAll("[ ]", "[x]"));
});

test("a Backlog.md task may name its assignee without quotes", () => {
  const text = sampleText("one-task-file.md").replace("status:", "assignee: @me\nstatus:");
  expect(titles(markdown(text))).toEqual(["Print shelf labels"]);
});

test("a Backlog.md task's other fields reach the agent", () => {
  const text = sampleText("one-task-file.md").replace("status:", "references: [labels.pdf]\nstatus:");
  expect(markdown(text).stories[0].text).toContain("labels.pdf");
});

test.each(["cursor-todos.plan.md", "one-task-file.md"])("%s may have spaces at the ends of its lines", (name) => {
  expect(titles(markdown(sampleText(name).replaceAll("\n", "  \n")))).toEqual(titles(sample(name)));
});

test("a specification with such a head keeps its own tasks", () => {
  const text = "---\nid: SPEC-1\ntitle: S\nstatus: draft\n---\n## Task 1: a\n## Task 2: b\n";
  expect(titles(markdown(text))).toEqual(["a", "b"]);
});

test("a parallel group waits for the one before, by number", () => {
  const plan = json([10, 2, 2].map((group, at) => ({ id: `s${at}`, parallel_group: group })));
  expect(ready(plan)).toEqual(["s1", "s2"]);
});

test("Task Master's testStrategy is a criterion", () => {
  const plan = sample("test-strategy.json");
  expect(plan.stories[0].acceptanceCriteria).toEqual(["One cup of flour gives 120 g"]);
  expect(adviceOn(plan)).toEqual([]);
});

const TASKS = ["blocked", "review", "done", "pending"].map((status, at) => ({ id: at + 1, status, testStrategy: "" }));

test.each([{ master: { tasks: TASKS } }, { tasks: TASKS }])("Task Master holds back blocked and review", (file) => {
  const plan = json(file);
  expect(leftOutOf(plan)).toEqual(["1 1 (blocked)", "2 2 (review)"]);
  expect(plan.stories[2].marks[0].off).toBe('"pending"');
  expect(ready(json(file, { edition: 1 }))).toEqual(["1", "2", "4"]);
});

test("in a plan of no such tool, blocked is an open story", () => {
  expect(ready(json([{ id: "a", status: "blocked" }]))).toEqual(["a"]);
});

test("beads holds back what bd ready would not list", () => {
  const plan = beads(
    { id: "a", title: "A", status: "blocked" },
    { id: "b", title: "B", defer_until: "2999-01-01T00:00:00Z" },
    { id: "c", title: "C", defer_until: "2001-01-01T00:00:00Z" },
    { id: "d", title: "D", issue_type: "gate" },
  );
  expect(leftOutOf(plan)).toEqual(["a A (blocked)", "b B (deferred until 2999-01-01)", "d D (of the type gate)"]);
  expect(ready(plan)).toEqual(["c"]);
});

test("an epic is not closed over a child that is blocked", () => {
  const plan = beads({ id: "e" }, { id: "e.1", status: "blocked" }, { id: "e.2" });
  expect(plan.stories[0].leftOut).toBe("depends on e.1, which is left out");
  expect(ready(plan)).toEqual(["e.2"]);
});

test("dots in ids never make a cycle", () => {
  const after = (id) => [{ depends_on_id: id, type: "blocks" }];
  const plan = beads({ id: "e" }, { id: "e.1", dependencies: after("x") }, { id: "x", dependencies: after("e") });
  expect(ready(plan)).toEqual(["e"]);
});

test.each(['{"_type":"memory","key":"k","value":"v"}', "<<<<<<< HEAD", '{"id":"cut', "[1]", "42"])(
  "a line that is no issue is passed over, said, and left as it is: %s",
  (line) => {
    const plan = beads(line, { id: "a", status: "open" }, line);
    expect(plan.remarks).toEqual(["Warning: passed over what is no issue, on line 1, 3."]);
    expect(mark(plan, plan.stories, true).text).toBe(plan.text.replace("open", "closed"));
  },
);
