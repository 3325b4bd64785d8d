import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { askAnAgent, warningsOn } from "../../src/plans/advice.ts";
import { parsePlan } from "../../src/plans/file.ts";
import { markdown, sample } from "../support/plan-texts.ts";
import { Project, ROOT } from "../support/project.ts";

const BOXES = "\n## Przed PR\n- [ ] Zrzut\n- [ ] Dziennik\n";
const PROSE = "Der Export soll alle Mitglieder enthalten, auch die ehemaligen. ".repeat(8);

test("the warning says what was taken, what was not, and what to type", () => {
  expect(warningsOn(sample("only-side-boxes.md"), "my tasks.md")).toEqual([
    'Warning: my tasks.md may be misread. Taken as stories: 2 boxes under "Before opening the PR". ' +
      'Not taken: 3 list items under "Monday", "Tuesday", from line 4 ("Lay out the form"). ' +
      "To have an agent rewrite it as a plan, type: ralph plan --from 'my tasks.md'",
  ]);
});

test.each([
  ["numbered sections", `# P\n## Krok 1: a\nx\n## Krok 2: b\ny${BOXES}`, "2 numbered sections"],
  ["a day without boxes", `# P\n## Dzień 1: a\nx\n## Dzień 2: b\n${"- [ ] c\n".repeat(9)}`, "1 numbered section"],
  ["a numbered list", `# P\n1. a\n2. b\n3. c${BOXES}`, "3 list items"],
  ["a table", `# P\n| # | Co |\n|-|-|\n| 1 | a |\n| 2 | b |${BOXES}`, "2 numbered lines"],
  ["bold labels", `# P\n**Task 1: a**\n\n**Task 2: b**\n${BOXES}`, "2 numbered lines"],
  ["tags", `<task>\na\n</task>\n<task>\nb\n</task>\n${BOXES}`, "2 numbered lines"],
  ["prose", `# P\n## Zadanie\n${PROSE}${BOXES}`, 'the text under "Zadanie"'],
  ["a task beside questions", "# P\n## Co\nEksport.\n## Pytania\n- [ ] CSV?\n- [ ] PDF?", 'the text under "Co"'],
  ["a task beside open questions", "# P\n## Was\nExport.\n## Offene Fragen\n- [ ] CSV", 'the text under "Was"'],
  ["a list of tasks beside a list of boxes", "# P\n## Tasks\n- a\n- b\n- c\n## To do\n- [ ] d", "3 list items"],
])("stray boxes do not hide %s", (_kind, text, notTaken) => {
  expect(markdown(text).unsure?.notTaken.join()).toContain(notTaken);
});

test.each([
  ["a tick that a task speaks of", "- [ ] Show a ✅ beside each row"],
  ["notes", "# P\n## Sorting\n- [ ] a\n## Notes\n- x\n- y\n- z"],
  ["what is done", "# P\n## Sorting\n- [ ] a\n## Completed\n- x\n- y\n- z"],
  ["what is out of scope", "# P\n## Sorting\n- [ ] a\n## Out of scope\n- x\n- y\n- z"],
  ["a design beside named tasks", "# P\n## Design\n- x\n- y\n- z\n## Task 1: a\n## Task 2: b"],
  [
    "a summary of the phases",
    "# P\n## Phase 1\n- [ ] a\n## Phase 2\n- [ ] b\n## Order\n### Phase 1\nx\n### Phase 2\ny",
  ],
])("%s raises no doubt", (_kind, text) => {
  expect(markdown(text).unsure).toBeUndefined();
});

const PHASE = `## Phase 1\n${"- [ ] a\n".repeat(20)}`;

test.each([
  ["boxes beside the phases", `# P\n## Filters\n- [ ] Brand\n${PHASE}`, '1 box under "Filters" and 20 boxes'],
  ["boxes beside phases that are done", "# P\n## Phase 1\n- [x] a\n## Trial\n- [ ] b", "which are not alike"],
  ["one question among boxes", `# P\n${PHASE}- [ ] CSV or PDF?`, '1 question under "Phase 1"'],
  ["goals as the only boxes", "# P\n## Goals\n- [ ] Fast", '1 box under "Goals"'],
])("stories that are not of one regular shape are in doubt: %s", (_kind, text, taken) => {
  expect(markdown(text).unsure?.taken).toContain(taken);
});

test.each([
  ["a ticked parent", "- [x] a\n  - [ ] b"],
  ["a box's own words", "- [ ] a ✅\n- [ ] b"],
  ["the heading above", "# P\n## Phase 1 (done)\n- [ ] a"],
  ["a heading within", "# P\n## Phase 1: a\n### ✅ Tables\n### Pages"],
  ["a table elsewhere", "# P\n## Phase 1: a\nx\n## Phase 2: b\ny\n## Progress\n| Phase 1 | Done |"],
])("an open story is in doubt when %s says that it is done", (_where, text) => {
  expect(markdown(text).unsure?.notTaken.join()).toContain("1 done mark");
});

test("a phase that is one story is in doubt when it has numbered sections of its own", () => {
  expect(markdown("# P\n## Phase 1: a\n### 1. b\n### 2. c").unsure?.notTaken.join()).toContain("2 numbered sections");
});

test("a tenth of a file may be in no story, and no more", () => {
  const withItems = (count) => markdown(`# P\n## Teraz\n${"- [ ] a\n".repeat(18)}## Inne\n${"- b\n".repeat(count)}`);
  expect(withItems(2).unsure).toBeUndefined();
  expect(withItems(3).unsure?.notTaken.join()).toContain('3 list items under "Inne"');
});

test("one named task that is in no story is enough, whatever heading it is under", () => {
  const text = "# P\n## Task 1: a\n## Task 2: b\n## Cache strategy\n### Task 3: c\nx";
  expect(markdown(text).unsure?.notTaken.join()).toContain("Task 3: c");
});

const IN_DOUBT = ["numbered-changes.md", "only-side-boxes.md"];

test("of the samples, only those that are guessed at are in doubt", () => {
  const names = readdirSync(`${ROOT}/test/fixtures/plans`);
  expect(names.filter((name) => sample(name).unsure)).toEqual(IN_DOUBT);
});

test("a title's own phase does not excuse the sections that repeat it", () => {
  const text =
    "# Phase 5\n## Phase 5 order\n### Rank 1: a\n### Rank 2: b\n### Rank 3: c\n## Phase 5.1: a\nx\n## Done when\n- [ ] d";
  expect(markdown(text).unsure).toBeDefined();
});

test.each([
  ["phases beside sprints", "# P\n## Phase 1: a\n## Phase 2: b\n## When\n### Sprint 1: a\n### Sprint 2: b"],
  ["a nameless story among boxes", "# P\n## Phase 1\n- [ ] a\n## Design\n**Verification:**\n- [ ] b"],
  ["far more criteria than stories", "# P\n## Acceptance criteria\n- [ ] a\n- [ ] b\n- [ ] c\n## State\n- [ ] d"],
])("%s may be misread", (_kind, text) => {
  expect(markdown(text).unsure).toBeDefined();
});

const TASK = { title: "a", passes: false };

test.each([
  [{ tasks: [TASK], bugs: [TASK] }, 'the list in "bugs"'],
  [{ tasks: [TASK], phases: [{ items: [TASK] }] }, 'the list in "phases"'],
  [{ features: [{ ...TASK, stories: [TASK] }] }, 'the lists in their "stories"'],
  [{ tasks: [{ title: "a", isDone: true }] }, 'their "isDone"'],
  [{ tasks: [{ title: "a", status: "fixed" }] }, 'the status "fixed"'],
  [{ features: [{ name: "a" }] }, "no sign of being tasks"],
])("%j may be misread", (value, words) => {
  expect(warningsOn(parsePlan(JSON.stringify(value), "a.json"), "a.json").join()).toContain(words);
});

test("many stories of a few words are warned of, and a short checklist is not", () => {
  expect(warningsOn(sample("bmad-subtasks.md"), "a.md").join()).toMatch(/^Warning: 4 stories .* --from a.md$/);
  expect(warningsOn(markdown("- [ ] a\n".repeat(40)), "a.md")).toHaveLength(1);
  expect(warningsOn(markdown("- [ ] a\n".repeat(39)), "a.md")).toEqual([]);
});

test("the command that is offered does not write over its source", () => {
  expect(askAnAgent("./prd.json")).toMatch(/--from \.\/prd\.json --out plan\.json$/);
});

const refused = (name) => readFileSync(`${ROOT}/test/fixtures/refused-plans/${name}`, "utf8");

test.each([
  ["gsd-xml-PLAN.md", refused("gsd-xml-PLAN.md")],
  ["sprint-status.yaml", refused("sprint-status.yaml")],
  ["words.json", '["a", "b"]'],
  ["phases.json", '{"phases": [{"id": 1, "title": "a", "tasks": []}]}'],
])("the refusal of %s names ralph plan --from", async (name, text) => {
  const result = await new Project({ [name]: text }, { git: false }).ralph("plan", name);
  expect(result.code).toBe(2);
  expect(result.text).toContain(`ralph plan --from ${name}`);
});
