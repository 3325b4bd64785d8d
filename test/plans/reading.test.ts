import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { accountOf } from "../../src/plans/advice.ts";
import { parsePlan } from "../../src/plans/file.ts";
import { withIdsOf } from "../../src/plans/identity.ts";
import { joining, readyStories } from "../../src/plans/order.ts";
import { findStory, labelOf } from "../../src/plans/story.ts";
import { assignStory } from "../../src/work/plan/assignment.ts";
import { mark, markdown, sample } from "../support/plan-texts.ts";
import { ROOT } from "../support/project.ts";

const FOLDER = `${ROOT}/test/fixtures/plans`;
const prompt = (plan, story = plan.stories[0]) =>
  assignStory(plan, story, { paths: { plan: "PLAN", progress: "", memory: "" } }).text;
const nameOf = (story) => (labelOf(story).startsWith("S-") ? story.title.split(" ")[0] : labelOf(story));

/** What would be worked on side by side, turn by turn. */
function turns(plan) {
  const turn = joining(readyStories(plan), []);
  return turn.length ? [turn.map(nameOf).join("+"), ...turns(mark(plan, turn, true))] : [];
}

test.each([
  ["story-headings.md", "US-001+US-002"],
  ["task-steps.md", "Task-1"],
  ["headings-no-boxes.md", "Task-1+Task-2"],
  ["closing-checklist-only.md", "Phase-1 Phase-2 Phase-3 The"],
  ["criteria-before-tasks.md", "Task-1 A+Nothing"],
  ["cancelled-status.json", "3"],
  ["not-to-do.md", "List"],
  ["flat-numbered.md", "1.1+1.2 1"],
  ["phased-parallel.md", "T001 T002 T003"],
  ["tagged-tasks.json", "1"],
  ["issues.jsonl", "pond-2"],
  ["dotted-epic.jsonl", "zoo-k1.1 zoo-k1.2 zoo-k1"],
  ["tag-is-a-list.json", "1 2"],
  ["parallel-groups.yaml", "Model+Model Lend"],
  ["cursor-todos.plan.md", "bell"],
  ["one-task-file.md", "TASK-12"],
  ["foreign-phases-es.md", "Fase-1 Fase-2"],
  ["numbered-changes.md", "1 2"],
  ["gate-boxes-in-phase.md", "T001+T002 No+Files+Phase"],
])("%s is worked through as %s", (name, order) => {
  expect(turns(sample(name)).join(" ")).toBe(order);
});

const SPEC_KIT = `# Tasks: Ferry

## Phase 1: Setup
- [ ] T001 Make the package
- [ ] T002 [P] Add a linter
- [ ] T003 [P] Add a formatter

## Phase 2: User Story 1 - Book a seat (Priority: P1)
### Tests for User Story 1 (OPTIONAL - only if tests requested)
> Write these first, and ensure they FAIL before implementation
- [ ] T004 [P] [US1] Contract test for POST /bookings
### Implementation for User Story 1
- [ ] T005 [P] [US1] Create the seat model
- [ ] T006 [P] [US1] Serve POST /bookings (depends on T005)
- [ ] T007 [US1] Log each request

## Implementation Strategy
### Phase 1: first
Do the set-up.
`;

test.each([
  ["spec-kit", SPEC_KIT, "T001 T002+T003 T005 T006 T007"],
  ["Kiro", "- [ ] 1. A\n  - [-] 1.1 B\n  - [ ]* 1.2 C\n- [ ] 2. D\n  - _Requirements: 1.1_", "1.1 1 2"],
  ["OpenSpec", "## 1. Data\n- [ ] 1.1 A\n- [ ] 1.2 B\n## 2. Pages\n- [ ] 2.1 C", "1.1+1.2 2.1"],
  [
    "ralphex",
    "# P\n## Steps\n### Task 1: A\n- [x] a\n### Task 2: B\n- [ ] b\n## Post-Completion\n- [ ] Deploy",
    "Task-2",
  ],
  ["steps under a task", "## Task 1: A\n### Step 1: B\n### Step 2: C\n```md\n## Task 9: D\n```", "Task-1"],
  ["tasks under a story", "## Story 1: A\n### Task 1.1: B\n### Task 1.2: C\nDepends on: Task 1.1", "Task-1.1 Task-1.2"],
  [
    "a phase with criteria",
    "## Phase 1: A\nDo it\n### Success Criteria:\n#### Automated:\n- [ ] a\n- [ ] b",
    "Phase-1",
  ],
  ["stages with a status", "## Stage 1: A\n**Status**: Complete\n## Stage 2: B\n**Status**: Not Started", "Stage-2"],
  ["signs on headings", "## Task 1: A ✅\n## Task 2: B (optional)\n## ~~Task 3: C~~\n## Task 4: D", "Task-4"],
  [
    "words that only look waived",
    "## Optional arguments\n- [-] Handle dropped links\n- [/] Skip blanks",
    "Handle+Skip",
  ],
  ["a dependant of what is left out", "- [ ] T01 ~~A~~\n- [ ] T02 B (depends on T01)\n- [ ] T03 C", "T03"],
  ["a failing test", "- [ ] Write a failing test\n- [ ] Fix it\n- [ ] Fix failing tests", "Fix+Fix"],
  ["a test of a failure", "- [ ] Add a test that login should fail when locked\n- [ ] Tidy", "Add+Tidy"],
  ["only criteria", "# Task 7\n## Acceptance criteria\n- [ ] A\n- [ ] B", "A+B"],
  ["indented code", "Like so:\n\n    - [ ] Example\n\n- [ ] Real", "Real"],
  ["a file that is all indented", "# P\n\n    - [ ] A\n    - [ ] B", "A+B"],
  ["a file in a fence", "```markdown\n- [ ] A\n```", "A"],
])("%s", (_kind, text, order) => {
  expect(turns(markdown(text)).join(" ")).toBe(order);
});

test.each(readdirSync(FOLDER))("%s reads back as passed, and then as it was", (name) => {
  const plan = sample(name);
  const open = plan.stories.filter(({ passes, leftOut }) => !passes && !leftOut);
  const passed = parsePlan(mark(plan, open, true).text, name);
  expect(passed.stories.map(({ id, passes }) => [id, passes])).toEqual(plan.stories.map((s) => [s.id, !s.leftOut]));
  const reopened = mark(mark(plan, open, true), open, false);
  expect(reopened.text).toBe(plan.text);
});

test.each([
  ["plan.md", "## Task 1: A\nText\n", "## Task 1: A [x]\nText\n"],
  ["plan.md", "## [ ] Task 1: A\n", "## [x] Task 1: A\n"],
  ["plan.md", "## Stage 1\n**Status**: Not Started\n", "## Stage 1\n**Status**: Complete\n"],
  ["plan.md", "## US-1\n- [ ] a\n- [ ] b (optional)\n", "## US-1\n- [x] a\n- [ ] b (optional)\n"],
  ["plan.md", "- [ ] Write failing tests\n- [~] B\n", "- [x] Write failing tests\n- [x] B\n"],
  ["a.jsonl", '{"id":1,"status":"open"}\r\n{"id":2}', '{"id":1,"status":"closed"}\r\n{"id":2,"status": "closed"}'],
])("%s: %j is marked in its own terms", (name, before, after) => {
  const plan = parsePlan(before, name);
  expect(mark(plan, plan.stories, true).text).toBe(after);
});

test.each([
  [
    "extra-fields.json",
    "simulator|Whole grams|second reading|server only|scale.js|big-endian|read back|migration|Tare",
  ],
  ["lost-context.md", "Billing service|Never touch|Rounding|but only for accounts|0.005"],
  ["task-steps.md", "next high tide|src/tide.js|06:10|Step 4"],
  ["criteria-before-tasks.md", "last week's firings|studio tablet|firings table"],
])("all of a story in %s reaches the agent", (name, parts) => {
  const plan = sample(name);
  expect(parts.split("|").filter((part) => !prompt(plan).includes(part))).toEqual([]);
  expect(plan.stories[0].verify).toEqual([]);
});

test("what is left out reaches no agent, and a long story says where it goes on", () => {
  expect(prompt(sample("not-to-do.md"))).not.toMatch(/dawn|ropes|Erase|Dark theme|payments/);
  expect(prompt(markdown(`# P\n## Task 1: A\n${"Words\n".repeat(9000)}`))).toMatch(
    /^[\s\S]{0,22000}rest in PLAN, from line 2/,
  );
});

test("failing tests go with the task that makes them pass", () => {
  const plan = markdown(SPEC_KIT);
  expect(prompt(plan, findStory(plan, "t004"))).toMatch(/Your story: .*T006[\s\S]*T004 \[P\]/);
  expect(accountOf(plan, "plan.md").join("\n")).toContain("T004 with T006");
});

test("the account says what was left out, and what looks like work", () => {
  expect(
    accountOf(
      markdown("# P\n## Tasks\n- [ ] A\n- Add the B\n- [ ] C (deferred)\n\n> - [ ] D\n## Notes\n- Add nothing"),
      "plan.md",
    ),
  ).toEqual([
    "Read as a checklist: 1 story, and 1 left out.",
    "Left out: C (deferred)",
    expect.stringMatching(/Not taken: 1 list item under "Tasks", from line 4 .*; 1 box-like line .* from line 7/),
  ]);
});

test("a beads epic waits for its children, and only what blocks holds anything up", () => {
  const link = (type, id) => ({ depends_on_id: id, type });
  const issues = [
    { id: "epic", dependencies: [link("blocks", "base")] },
    { id: "child", dependencies: [link("parent-child", "epic"), link("related", "gone")] },
    { id: "base", dependencies: [link("discovered-from", "child"), link("blocks", "elsewhere")] },
    { id: "gone", status: "tombstone" },
  ];
  expect(turns(parsePlan(issues.map((issue) => JSON.stringify(issue)).join("\n"), "issues.jsonl"))).toEqual([
    "base",
    "child",
    "epic",
  ]);
});

test("a plain checklist keeps the ids and the order that the first release gave it", () => {
  const text = "# P\n## High\n- [ ] A - done soon\n  - [x] **B**\n• [] A\n1. [ ] A\n\n## Low\n* [ ] C\n\tmore\n";
  const outline = ({ stories }) =>
    stories.map(({ id, title, description, acceptanceCriteria, dependsOn }) => [
      id,
      title,
      description,
      acceptanceCriteria,
      dependsOn,
    ]);
  expect(outline(markdown(text))).toEqual(outline(markdown(text, { isLegacy: true })));
  expect(sample("ticked-with-note.md").stories[0].id).toBe("S-9720b9");
});

test.each([
  "- [x] Sort - **Done: all 40**\n- [ ] Sort the rest\n- [ ] Sort",
  "- [x] ✅ DONE: **Sort**\n- [ ] Sort the rest\n- [ ] Sort",
  "- [x] Sort; see notes\n- [ ] Sort the rest\n- [ ] Sort",
])("a note does not make another story: %j", (text) => {
  const before = markdown("- [ ] Sort\n- [ ] Sort the rest\n- [ ] Sort");
  const after = withIdsOf(before, markdown(text));
  const ids = ({ stories }) => stories.map(({ id }) => id);
  expect(ids(after)).toEqual(ids(before));
  expect(ids(markdown(text, after.reading))).toEqual(ids(before));
});

test("an optional story that is done leaves the plan's criteria as closing checks", () => {
  const text = "## Success criteria\n- [ ] It is fast\n## US-2: Export\n- [x] CSV\n**Status**: optional\n";
  expect(parsePlan(text, "plan.md").stories.map(({ title, isClosing }) => [title, !!isClosing])).toEqual([
    ["Export", false],
    ["It is fast", true],
  ]);
});
