import { expect, test } from "vitest";
import { fakeAgent, says } from "../support/fake-agent.ts";
import { planned } from "../support/plans.ts";
import { DONE, Project, until } from "../support/project.ts";

const FLAGS = ["--agent", "claude:cheap,claude:dear", "--escalate"];
const BLOCKED = "<promise>BLOCKED - no key</promise>";
const cheaply = (text) => says(text, { total_cost_usd: 0.01 });
const dearly = (text) => says(text, { total_cost_usd: 2 });

/** One program, whose models do different things. Returns a reader of which was called, in order. */
function twoModels(project, cheap, dear) {
  const step = (model, script) => `*"--model ${model}"*)\necho ${model} >> $ASIDE/models\n${script}\n;;`;
  fakeAgent(project, "claude", `case "$*" in\n${step("cheap", cheap)}\n${step("dear", dear)}\nesac`);
  return () => project.read("../aside/models").trim().replaceAll("\n", " ");
}

test("a task goes to the next agent after three refused claims, and the report has the cost of each", async () => {
  const project = new Project();
  const called = twoModels(project, `echo $N > try\n${cheaply(`Tried way\n${DONE}`)}`, `touch done\n${dearly(DONE)}`);
  const { code, stdout } = await project.ralph("run", "Work", FLAGS, "--verify", "test -f done");
  expect(code).toBe(0);
  expect(called()).toBe("cheap cheap cheap dear");
  expect(project.read("../aside/claude-4")).toMatch(/You have taken over[\s\S]*1\. Tried way/);
  expect(stdout).toContain("claude:dear takes over from claude:cheap: 3 claims were refused");
  expect(stdout).toContain("Iteration 4 of 50 (claude:dear)");
  expect((await project.ralph("log")).stdout).toContain("claude:dear takes over");
  const report = (await project.ralph("report", "--markdown")).stdout;
  expect(report).toContain("After iteration 3, claude:dear takes over from claude:cheap: 3 claims were refused");
  expect(report).toMatch(/claude:cheap: \$0\.03, .* · claude:dear: \$2\.00/);
});

test("the agent that took over from a stall keeps the task at a resume, and a follow-up begins with the first", async () => {
  const project = new Project();
  const cheap = `if test -f done; then touch more\n${cheaply(DONE)}\nelse\n${cheaply("Hm")}\nfi`;
  const dear = `if test $N = 3; then\n${dearly(BLOCKED)}\nelse touch done\n${dearly(DONE)}\nfi`;
  const called = twoModels(project, cheap, dear);
  expect((await project.ralph("run", "Work", FLAGS, "--stall-limit", "2")).code).toBe(3);
  expect((await project.ralph("resume")).code).toBe(0);
  expect((await project.ralph("resume", "Do more")).code).toBe(0);
  expect(called()).toBe("cheap cheap dear dear cheap");
});

test("a run stalls once the last agent does", async () => {
  const project = new Project();
  const called = twoModels(project, cheaply("Hm"), dearly("Hm"));
  expect((await project.ralph("run", "Work", FLAGS, "--stall-limit", "2")).code).toBe(4);
  expect(called()).toBe("cheap cheap dear dear");
});

const HARD_A = `if grep -q "Title of B" $ASIDE/claude-$N; then touch B\n${cheaply(DONE)}\nelse echo $N > A\n${cheaply("Hm")}\nfi`;

test("a story's last attempt goes to the next agent, and the next story to the first", async () => {
  const project = planned("AB");
  const called = twoModels(project, HARD_A, `echo good > A\n${dearly(DONE)}`);
  expect((await project.ralph("run", FLAGS, "--yolo")).code).toBe(0);
  expect(called()).toBe("cheap cheap dear cheap");
});

test("under --parallel each story escalates by itself", async () => {
  const project = planned("AB");
  const cheap = HARD_A.replace(/grep .*?;/, "pwd | grep -q story-B;");
  const called = twoModels(project, cheap, `echo good > A\n${dearly(DONE)}`);
  const { code, stdout } = await project.ralph("run", FLAGS, "--yolo", "--parallel", "2");
  expect(code).toBe(0);
  expect(called().split(" ").sort()).toEqual(["cheap", "cheap", "cheap", "dear"]);
  expect(stdout).toContain("[A] claude:dear takes over from claude:cheap: this is the story's last attempt");
});

test("a climb goes to the next agent when it gains nothing, and back after a gain", async () => {
  const project = new Project({ number: "9\n" });
  const called = twoModels(project, `echo 1$N > number\n${cheaply("Up")}`, `echo 5 > number\n${dearly("Down")}`);
  const { code } = await project.ralph("run", "Work", FLAGS, "--lower-score", "cat number", "--stall-limit", "2");
  expect(code).toBe(0);
  expect(called()).toBe("cheap cheap dear cheap cheap dear dear");
  expect(project.read("number")).toBe("5\n");
});

test("--escalate with one agent is refused, with the fix", async () => {
  const { code, text } = await new Project().ralph("run", "Work", "--escalate");
  expect(code).toBe(2);
  expect(text).toContain("Add --agent claude:sonnet,claude:opus");
});

test("the project's file may list the agents, and its escalate gives way to one agent by flag", async () => {
  const project = new Project({ ".claude/ralph.yaml": "agent:\n  - claude:cheap\n  - claude:dear\nescalate: true" });
  expect((await project.ralph("run", "Work", "--dry-run")).stdout).toMatch(/agent +claude:cheap,claude:dear/);
  expect((await project.ralph("run", "Work", "--dry-run", "--agent", "claude")).code).toBe(0);
});

const DOWN = says("API Error: 503 overloaded", { is_error: true });

test("a stand-in that gets stuck keeps the work, and the one that was down is not blamed", async () => {
  const project = new Project();
  twoModels(project, DOWN, dearly("Hm"));
  const { stdout } = await project.ralph("run", "Work", FLAGS, "--stall-limit", "1");
  expect(stdout).toContain("claude:dear, which stood in, keeps the work");
});

test("a wait names the agent that is down", async () => {
  const project = new Project();
  twoModels(project, cheaply("Hm"), DOWN);
  const { output } = project.start("run", "Work", FLAGS, "--stall-limit", "1");
  await until(
    () => /Waiting.*claude:dear: API Error: 503/.test(output.stdout),
    () => output.stdout,
  );
});
