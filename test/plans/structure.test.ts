import { expect, test } from "vitest";
import { manualStepsOf } from "../../src/plans/advice.ts";
import { mark, markdown, sample, titles } from "../support/plan-texts.ts";

test.each([
  ["index-and-detail.md", ["Store a packet", "Lend a packet"]],
  ["summary-phases.md", ["`upload.js`: try three times", "`limits.js`: refuse over 10 MB"]],
  ["foreign-headings-zh.md", ["记录浇水", "提醒施肥", "left out: 天气预报", "check: 页面两秒内打开"]],
  ["foreign-phases-es.md", ["Guardar recetas", "Buscar", "left out: Compartir (opcional)"]],
  ["numbered-changes.md", ["Keep a muted flag", "Add the button"]],
  ["set-aside-words.md", ["Sort by surname", "left out: Sort by birthday (future)", "left out: Read the old export"]],
])("%s has the stories %j", (name, expected) => {
  expect(titles(sample(name))).toEqual(expected);
});

test.each([
  ["任务一：", "任务二：", "任务三：", "（已完成）", "（可选）", "验收标准"],
  ["タスク1: ", "タスク2: ", "タスク3: ", "（完了）", "（任意）", "受け入れ条件"],
  ["1단계: ", "2단계: ", "3단계: ", " (완료)", " (선택)", "완료 기준"],
  ["Tarea 1: ", "Tarea 2: ", "Tarea 3: ", " (hecho)", " (cancelada)", "Criterios de aceptación"],
  ["Tarefa 1: ", "Tarefa 2: ", "Tarefa 3: ", " (concluída)", " (opcional)", "Critérios de aceite"],
  ["Étape 1 : ", "Étape 2 : ", "Étape 3 : ", " (terminée)", " (facultatif)", "Critères d'acceptation"],
  ["Aufgabe 1: ", "Aufgabe 2: ", "Aufgabe 3: ", " (erledigt)", " (verworfen)", "Akzeptanzkriterien"],
  ["Этап 1. ", "Этап 2. ", "Этап 3. ", " (готово)", " (отменено)", "Критерии приёмки"],
])("a plan whose headings begin with %j is read by its words", (one, two, three, done, waived, criteria) => {
  const plan = markdown(`# P\n## ${one}a${done}\n## ${two}b\n## ${three}c${waived}\n## ${criteria}\n- [ ] d`);
  expect(titles(plan)).toEqual(["passed: a", "b", `left out: c${waived}`, "check: d"]);
  expect(plan.unsure).toBeUndefined();
});

test.each([
  ["Polish", "# P\n## Etap 1: a\nx\n## Etap 2: b\ny", ["a", "b"]],
  ["Chinese numerals", "# P\n## 一、a\nx\n## 二、b\ny", ["a", "b"]],
  ["letters", "# P\n## A. a\nx\n## B. b\ny", ["a", "b"]],
  ["a chapter of work", "# P\n## 1. Goals\n## 2. Zmiany\n### 2.1 a\n### 2.2 b", ["a", "b"]],
  ["a word of background in a title", "## 1. Cache the context\n## 2. b", ["Cache the context", "b"]],
  ["criteria beside them", "# P\n## 1. a\n## 2. b\n## Acceptance criteria\n- [ ] c", ["a", "b", "check: c"]],
])("numbered headings are the stories of a file with no others, with a warning: %s", (_kind, text, expected) => {
  const plan = markdown(text);
  expect(titles(plan)).toEqual(expected);
  expect(plan.unsure?.taken).toContain("only because they are numbered");
});

test("a checklist that is emptied during a run does not gain its headings as stories", () => {
  const { reading } = markdown("## 1. Data\n- [ ] a\n## 2. Pages\n- [ ] b");
  expect(markdown("## 1. Data\n## 2. Pages\n", reading).stories).toEqual([]);
});

test("a box and its section are one story, which ticks the box", () => {
  const plan = sample("index-and-detail.md");
  expect(plan.stories[0].text).toContain("year of harvest");
  expect(mark(plan, [plan.stories[0]], true).text).toBe(plan.text.replace("[ ]", "[x]"));
});

test("a box takes the text of a plain section of its name", () => {
  const plan = markdown("# P\n- [ ] **Export**\n- [ ] Import\n## Export\nAs CSV.\n## Import\nFrom CSV.");
  expect(plan.stories.map(({ text }) => text)).toEqual(["As CSV.", "From CSV."]);
});

test("a box and a section are one by their label, and done if the box is", () => {
  const plan = markdown("# P\n- [x] Task 1: first\n- [ ] Task 2: second\n## Task 1: a\n## Task 2: b");
  expect(titles(plan)).toEqual(["passed: a", "b"]);
});

test("a box that names a phase of boxes waits for them", () => {
  const [index, task] = markdown("# P\n- [ ] Phase 1: Data\n## Phase 1: Data\n- [ ] a").stories;
  expect(index.dependsOn).toEqual([task.id]);
});

test("a box that several phases repeat is not the section of that name", () => {
  const text = "# P\n## Phase 1\n- [ ] Docs\n## Phase 2\n- [ ] Docs\n## Docs\nIn the wiki.";
  expect(markdown(text).stories.map(({ text }) => text)).toEqual(["", ""]);
});

test("beside tasks with codes, a section that orders work is still work", () => {
  const text = "# P\n## A\n- [ ] T001 a\n- [ ] T002 b\n## Bugs\n- [ ] Fix the form\n## Gate\n- [ ] Files are short";
  expect(titles(markdown(text))).toEqual(["T001 a", "T002 b", "Fix the form", "check: Files are short"]);
});

test("criteria under a goal that comes before the phases are closing checks", () => {
  const text = "# P\n## Desired end state\nFast.\n### Verification\n- [ ] c\n## Phase 1: a\nx";
  expect(titles(markdown(text))).toEqual(["a", "check: c"]);
});

test.each([
  "- [ ] manual test: look",
  "- [ ] Manually verify the look",
  "- [ ] Look at it (by hand)",
  "- [ ] [HUMAN] Look",
  "- [ ] 手动测试外观",
  "- [ ] Manuell prüfen, ob es passt",
  "#### Manual Verification:\n- [ ] Look",
  "**Manual testing:**\n- [ ] Look",
])("a story passes without a person's step, which stays empty: %j", (step) => {
  const plan = markdown(`# P\n## Task 1: A\n- [ ] build\n${step}\n`);
  const passed = markdown(mark(plan, plan.stories, true).text);
  expect(passed.text).toBe(plan.text.replace("[ ]", "[x]"));
  expect(titles(passed)).toEqual(["passed: A"]);
  expect(passed.stories[0].acceptanceCriteria).toEqual(["build"]);
  expect(manualStepsOf(passed)).toHaveLength(1);
});

test("a person's box in a checklist is left out, and its parent goes on without it", () => {
  const [parent, build, look] = markdown("- [ ] Sign\n  - [ ] Build\n  - [ ] Manual test: look").stories;
  expect(look.leftOut).toBe("for a person");
  expect(parent.dependsOn).toEqual([build.id]);
});

test.each(["Manual override for the heater", "Write the user manual", "Manual review queue", "Add a manual test mode"])(
  "%j is the agent's work",
  (title) => {
    expect(titles(markdown(`- [ ] ${title}`))).toEqual([title]);
  },
);

test("one of a heading's names is enough to leave its boxes out", () => {
  expect(titles(markdown("# P\n- [ ] a\n## Low priority / Optional (polish)\n- [ ] b"))).toEqual(["a", "left out: b"]);
});

test("a word of criteria that is half of a longer one makes no closing checks", () => {
  const text = "## 1. Validation-first saving\n- [ ] a\n## 2. Docs\n- [ ] b";
  expect(titles(markdown(text))).toEqual(["a", "b"]);
  expect(titles(markdown(text, { edition: 1 }))).toEqual(["b", "check: a"]);
});

test("a heading of steps is not itself a step", () => {
  expect(titles(markdown("# P\n## Steps\n### Step 1: a\n### Step 2: b"))).toEqual(["a", "b"]);
});

test("a phase of future work is left out, with no sign after its number", () => {
  expect(titles(markdown("# P\n- [ ] a\n## Phase 5 Future enhancements\n- [ ] b"))).toEqual(["a", "left out: b"]);
});

test("a manual test that names a task is not that task", () => {
  expect(titles(markdown("# P\n## Task 1: a\n## Manual testing\n- [ ] Task 1"))).toEqual(["a", "left out: Task 1"]);
});

test("a remark on one clause does not leave the whole task out", () => {
  const title = "Poll, pause when hidden (optional), and resume";
  expect(titles(markdown(`- [ ] ${title}`))).toEqual([title]);
  expect(titles(markdown(`- [ ] ${title}`, { edition: 1 }))).toEqual([`left out: ${title}`]);
});

test("a ticked box in a comment is no story that has passed", () => {
  expect(titles(markdown("<!--\n- [x] = done\n-->\n- [ ] a"))).toEqual(["left out: = done", "a"]);
});

test("a person's closing step is not demanded of the agent", () => {
  const { preamble } = markdown("# P\n- [ ] a\n## Manual verification\n- [ ] Publish it");
  expect(preamble).toBe("Then a person, and not you, will do these:\n- Publish it");
});
