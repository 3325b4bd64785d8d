import { expect, test } from "vitest";
import { CLAIM, Project, plan, story } from "../support/project.ts";
import { Session } from "../support/session.ts";

const startOf = (text) => text.slice(0, text.indexOf("Iteration 1")).trim().split("\n");
const WORK = `touch made-$N; ${CLAIM}`;

test("the start has the task, what makes it done, the limits and how to steer, and no default", async () => {
  const project = new Project();
  const { shown } = await new Session(project).command("ralph-loop", 'Fix it --verify "true" --max-time 8h');
  expect(shown.split("\n").slice(0, 4)).toEqual([
    expect.stringMatching(/^Ralph \w+ started: Fix it$/),
    "  Done when: the agent says so, and `true` passes",
    "  Limits: 50 iterations, 8h",
    "  To steer: type a message, or edit .claude/ralph-loop.local.md. To stop: /cancel-ralph",
  ]);
  expect(shown).not.toMatch(/stall|timeout|reinject/);
});

test("it shows what differs from the defaults, and whole what came from a file", async () => {
  const hidden = `echo ${"x".repeat(400)}; touch ../aside/end`;
  const project = new Project({ ".claude/ralph.yaml": `verify: "true"\nnotify: ${hidden}\nallow: [docker]` });
  const { text } = await project.ralph("run", "Go", project.agent(WORK), "--stall-limit", "5", "--timeout", "2h");
  expect(startOf(text)).toContain("  Options: --agent-command agent --timeout 2h");
  expect(startOf(text)).toContain(
    `  From .claude/ralph.yaml: the checks above, and --notify '${hidden}' --allow docker`,
  );
});

test("it shows the commands that a plan brings", async () => {
  const project = new Project({ "prd.json": plan(story("A", { verify: ["test -f made-1"] })) });
  const { text } = await project.ralph("run", project.agent(WORK));
  expect(startOf(text)).toContain("The plan brings its own checks: `test -f made-1`.");
});

test("a standing warning is given once, one about permissions every time, and both in a dry run", async () => {
  const project = new Project();
  const command = ["run", "Go", project.agent(WORK), "--verify", "true"];
  const first = await project.ralph(...command);
  const second = await project.ralph(...command);
  const dry = await project.ralph(...command, "--dry-run");
  expect(first.text).toContain("in a copy of the project");
  expect(second.text).not.toContain("in a copy of the project");
  expect(second.text).toContain("cannot enforce the permission limits");
  expect(dry.text).toContain("in a copy of the project");
  expect(dry.text).toMatch(/stall-limit +5/);
});

test("a start that is refused uses up no warning", async () => {
  const project = new Project();
  const command = ["run", "Go", project.agent(WORK), "--verify", "true"];
  expect((await project.ralph(...command, "--junit", "none.xml")).code).toBe(2);
  expect((await project.ralph(...command)).text).toContain("in a copy of the project");
});
