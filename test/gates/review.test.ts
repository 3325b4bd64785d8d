import { expect, test } from "vitest";
import { emit, fakeAgent, says } from "../support/fake-agent.ts";
import { Project } from "../support/project.ts";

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
  expect([code, await project.status()]).toMatchObject([0, { iteration: 3, tokens: 220, cost: 0.5 }]);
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
  expect([code, stdout.includes("Waiting until")]).toEqual([0, true]);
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
