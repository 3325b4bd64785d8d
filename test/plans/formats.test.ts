import { expect, test } from "vitest";
import { adviceOn } from "../../src/plans/advice.ts";
import { parsePlan, readPlan, writePlan } from "../../src/plans/file.ts";
import { withFlags } from "../../src/plans/marks.ts";
import { readyStories } from "../../src/plans/order.ts";
import { Project, plan, story } from "../support/project.ts";
import { SAVED_AS } from "../support/variants.ts";

const passAll = (found) => withFlags(found, new Map(found.stories.map(({ id }) => [id, { passes: true }])));
const json = (value) => parsePlan(JSON.stringify(value, null, 1), "prd.json");

test.each([
  ["json", '[{"title":"a","passes" :  false,"x":1}]', '[{"title":"a","passes" :  true,"x":1}]'],
  ["json", '// c\n{"tasks":[{"name":"a","done":null,},],}', '// c\n{"tasks":[{"name":"a","done":true,},],}'],
  [
    "json",
    '{"features":[{\r\n\t"description":"a"\r\n}]}',
    '{"features":[{\r\n\t"description":"a",\r\n\t"passes": true\r\n}]}',
  ],
  [
    "json",
    '[{"id":1,"status":"wip"},{"id":2,"status":"Completed"},{"id":3}]',
    '[{"id":1,"status":"Completed"},{"id":2,"status":"Completed"},{"id":3,"status": "Completed"}]',
  ],
  [
    "json",
    '[{"id":1,"status":"not started"},{"id":2,"passes":"false"},{"id":3,"passes":0}]',
    '[{"id":1,"status":"done"},{"id":2,"passes":"true"},{"id":3,"passes":1}]',
  ],
  [
    "yaml",
    "stories:\n- id: 1.10 # c\n  passes: no # d\n- id: 2\n  passes: # e\n",
    "stories:\n- id: 1.10 # c\n  passes: yes # d\n- id: 2\n  passes: true # e\n",
  ],
  [
    "yaml",
    "- title: a\n  steps:\n    - b # c\n- {title: d}\n- title: e\n  notes: |\n    f\n",
    "- title: a\n  steps:\n    - b # c\n  passes: true\n- {title: d, passes: true}\n- title: e\n  notes: |\n    f\n  passes: true\n",
  ],
  ["json", '```json\n[{"id":1,"passes":false}]\n```\n', '```json\n[{"id":1,"passes":true}]\n```\n'],
  ["yaml", "```yaml\n- id: 1\n```\n", "```yaml\n- id: 1\n  passes: true\n```\n"],
  ["yml", "tasks:\n  - name: a\n    status: 'todo'\n", "tasks:\n  - name: a\n    status: 'done'\n"],
  [
    "md",
    "# P\n- [ ] a\n  - [ ] detail\n```\n- [ ] no\n```\n1. [X] b\n* [] c\n- [1](link)\n",
    "# P\n- [x] a\n  - [x] detail\n```\n- [ ] no\n```\n1. [X] b\n* [x] c\n- [1](link)\n",
  ],
])("writes a %s plan back in its own terms: %j", (ending, before, after) => {
  const passed = passAll(parsePlan(before, `plan.${ending}`));
  expect(passed.text).toBe(after);
  const again = parsePlan(after, `plan.${ending}`);
  expect(again.stories.map(({ id, passes, marks: [mark] }) => [id, passes, mark.start, mark.end])).toEqual(
    passed.stories.map(({ id, marks: [mark] }) => [id, true, mark.start, mark.end]),
  );
});

test("reads the names and values that people use", () => {
  const found = json({
    branch_name: "b",
    user_stories: [
      { id: 1, name: "One", acceptance_criteria: ["x", { text: "y" }], priority: "low", notes: null },
      { id: 2, title: null, description: "Two", steps: "z", priority: "P1", dependencies: [1], verify: "make" },
      { title: "Three", priority: "critical", dependsOn: null, status: "mystery" },
      { id: "4", title: "Four", depends_on: ["Three"], passes: true, status: "todo" },
    ],
  });
  expect(found).toMatchObject({
    branchName: "b",
    stories: [
      { id: "1", title: "One", acceptanceCriteria: ["x", "y"], notes: "" },
      { id: "2", title: "Two", acceptanceCriteria: ["z"], dependsOn: ["1"], verify: ["make"] },
      { passes: false },
      { passes: true, dependsOn: [found.stories[2].id] },
    ],
  });
  expect(readyStories(found).map(({ title }) => title)).toEqual(["Three", "One"]);
});

const TEXTS = {
  json: '[\n{"title": "Café", "passes": false}\n]\n',
  yaml: "- title: Café\n  passes: false\n",
  md: "# Plan\n- [ ] Café\n",
};

test.each(SAVED_AS)("a plan saved as %s keeps every other byte", (_name, save) => {
  for (const [ending, text] of Object.entries(TEXTS)) {
    const project = new Project(
      { [`a.${ending}`]: save(text), expected: save(text.replace("false", "true").replace("[ ]", "[x]")) },
      { git: false },
    );
    const found = readPlan(project.path(`a.${ending}`));
    expect(found.stories[0].title).toBe("Café");
    writePlan(project.path(`a.${ending}`), passAll(found));
    project.sh(`cmp a.${ending} expected`);
  }
});

test.each([
  [[{ id: "A" }, { id: "A" }], "line 5: duplicate id A, already used on line 2. Give each story its own id."],
  [[{ id: "A", dependsOn: ["Z"] }], "line 2: A depends on Z, which is unknown. Correct the id"],
  [
    [
      { id: "A", dependsOn: "B" },
      { id: "B", dependsOn: "C" },
      { id: "C", dependsOn: "B" },
    ],
    "line 6: the dependencies form a cycle: B → C → B",
  ],
  [["only text"], "line 2: story 1 cannot be read"],
  [{ project: "x" }, "has no stories"],
])("refuses %j", (value, message) => {
  expect(() => json(value)).toThrow(message);
});

test("a checklist's box waits for the boxes under it", () => {
  const found = parsePlan("- [ ] Phase\n  - [ ] Part\n    returns 404\n- [ ] Next\n", "plan.md");
  expect(readyStories(found)).toMatchObject([
    { title: "Part", acceptanceCriteria: ["returns 404"] },
    { title: "Next" },
  ]);
});

test("names the line of a syntax error", () => {
  expect(() => parsePlan('[\n{"id": 1}\n{"id": 2}]', "prd.json")).toThrow(
    "prd.json, line 3: not valid JSON (comma expected)",
  );
});

test("warns of stories that are too large or cannot be checked", () => {
  const stories = [
    story("A", { acceptanceCriteria: [..."123456789"] }),
    story("B", { acceptanceCriteria: [] }),
    story("C", { acceptanceCriteria: ["It works correctly"] }),
    story("D"),
  ];
  expect(adviceOn(json(stories)).map((line) => line.slice(0, 14))).toEqual([
    "A is too large",
    "B cannot be ch",
    "C cannot be ch",
  ]);
});

test("ralph plan --json keeps file order, and --ready what can start", async () => {
  const project = new Project({
    "prd.json": plan(
      story("B", { priority: 2 }),
      story("A"),
      story("C", { dependsOn: ["A"] }),
      story("D", { passes: true }),
    ),
  });
  const ids = async (...flags) => JSON.parse((await project.ralph("plan", "--json", flags)).stdout).map(({ id }) => id);
  expect(await ids()).toEqual(["B", "A", "C", "D"]);
  expect(await ids("--ready")).toEqual(["B", "A"]);
});
