import { expect, test } from "vitest";
import { emit, fakeAgent, says } from "../../support/fake-agent.ts";
import { CLAIM, Project, plan, story } from "../../support/project.ts";

const SHIP = says("<verdict>SHIP</verdict>", { total_cost_usd: 0.5 });

async function reviewed(...replies) {
  const project = new Project();
  fakeAgent(project, "claude", ...replies);
  const worker = project.agent("echo Started", "echo new line > work; echo My summary");
  return {
    project,
    ...(await project.ralph("run", "The task", worker, "--verify", "test -f work", "--reviewer", "claude:acme/big")),
  };
}

test("the reviewer comes after the checks, sees the evidence, and its feedback and spend count", async () => {
  const { project, code } = await reviewed(says("Name it better.\n<verdict>REVISE</verdict>"), SHIP);
  expect(project.read("../aside/claude-1")).toMatch(
    /The task[\s\S]*My summary[\s\S]*test -f work: passed[\s\S]*\+new line/,
  );
  expect(project.read("../aside/claude-args")).toMatch(/--model acme\/big .*--tools Read,Grep,Glob/);
  expect(project.prompts[2]).toContain("Name it better.");
  expect(code).toBe(0);
  expect(await project.status()).toMatchObject({ iteration: 3, tokens: 220, cost: 0.5 });
});

test("no verdict is asked for once more", async () => {
  expect((await reviewed(says("Looks good"), SHIP)).code).toBe(0);
});

test.each([
  ["gives none twice", says("I cannot say <verdict>SHIP</verdict> yet"), "no verdict, twice"],
  ["changes files", `touch edited\n${SHIP}`, "verdict is void"],
])("a reviewer that %s pauses the loop", async (_what, reply, said) => {
  expect(await reviewed(reply)).toMatchObject({ code: 7, stdout: expect.stringContaining(said) });
});

test("its API errors are retried", async () => {
  const { code, stdout } = await reviewed(
    emit({ type: "result", is_error: true, result: "Overloaded", api_error_status: 529 }),
    SHIP,
  );
  expect(code).toBe(0);
  expect(stdout).toContain("Waiting until");
});

test("a missing reviewer is found before any work", async () => {
  const project = new Project();
  expect(await project.ralph("run", "Go", project.agent("true"), "--reviewer", "codex")).toMatchObject({
    code: 6,
    stdout: expect.stringContaining("npm install -g @openai/codex"),
  });
  expect(project.prompts).toEqual([]);
});

test("a review that the budget cuts short ends as budget; a cost that is not reported pauses", async () => {
  const project = new Project();
  fakeAgent(project, "claude", says("Worked"), says("Let me see", { total_cost_usd: 2 }));
  expect((await project.ralph("run", "Go", "--reviewer", "claude", "--max-cost", "1")).code).toBe(5);
  fakeAgent(project, "claude", says("Worked"));
  expect(await project.ralph("run", "Go", "--max-cost", "1")).toMatchObject({
    code: 7,
    stdout: expect.stringContaining("reported no cost"),
  });
});

test.each([
  ["REVISE", "SHIP"],
  ["SHIP", "REVISE"],
])("%s and then %s in one reply is REVISE", async (...verdicts) => {
  const { project } = await reviewed(says(verdicts.map((word) => `<verdict>${word}</verdict>`).join("\n")), SHIP);
  expect(project.prompts[2]).toContain("review by claude:acme/big: REVISE");
});

test.each(["1", "2"])("each story of a plan is reviewed, with its own text and diff (--parallel %s)", async (lanes) => {
  const project = new Project({ "prd.json": plan(story("A"), story("B", { dependsOn: ["A"] })) });
  fakeAgent(project, "claude", SHIP, says("Not yet.\n<verdict>REVISE</verdict>"), SHIP);
  const worker = project.agent(`echo "work on $STORY" > $STORY; ${CLAIM}`);
  expect((await project.ralph("run", "--yolo", worker, "--reviewer", "claude", "--parallel", lanes)).code).toBe(0);
  expect(project.read("../aside/claude-1")).toMatch(/A is there[\s\S]*\+work on A/);
  expect(project.read("../aside/claude-2")).toMatch(/B is there[\s\S]*\+work on B/);
  expect(project.read("../aside/claude-2")).not.toContain("+work on A");
  expect(project.prompts[2]).toContain("Not yet.");
  expect(project.read("../aside/claude-3")).toMatch(/# Earlier objections[\s\S]*Not yet/);
  expect(project.read("../aside/claude-4")).toMatch(/Judge the whole[\s\S]*\+work on A[\s\S]*\+work on B/);
  expect(project.has("../aside/claude-5")).toBe(false);
});
