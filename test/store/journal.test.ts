import { appendFileSync, cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { CLAIM, Project, ROOT } from "../support/project.ts";

const RUN = ".git/ralph/runs/k3x9";

/** Files as format version 1 stored them. They are never regenerated: every later release must open them. */
function stored() {
  const project = new Project();
  cpSync(join(ROOT, "test/fixtures/version-1"), project.path(RUN), { recursive: true });
  project.write("prd.json", project.read(`${RUN}/plan.json`));
  return project;
}

test("a run stored in version 1 opens whole, and resumes", async () => {
  const project = stored();
  expect(await project.status()).toMatchObject({
    id: "k3x9",
    mode: "runner",
    status: "max-iterations",
    iteration: 2,
    stories: { total: 2, passed: 1 },
  });
  // The fixture has no git objects, so its story begins at this repository's commit.
  const head = project.sh("git rev-parse HEAD");
  project.edit(`${RUN}/journal.jsonl`, /"head":"\w+"/g, `"head":"${head}"`);
  const { code, text } = await project.ralph("resume", project.agent(CLAIM));
  expect(code, text).toBe(0);
  expect(project.prompts[0]).toMatch(
    /^The stored prompt[\s\S]*iteration 3 of 4[\s\S]*Your story: B[\s\S]*A stored note[\s\S]*Half way/,
  );
});

test("half a line, an unknown event and a damaged cache lose nothing", async () => {
  const project = stored();
  appendFileSync(
    project.path(`${RUN}/journal.jsonl`),
    '{"type":"from-the-future","at":"2030-01-01T00:00:00Z"}\n{"type":"stee',
  );
  project.write(`${RUN}/cache.json`, '{"vers');
  await project.ralph("steer", "After the tear");
  expect((await project.events("steered")).map((event) => event.note)).toEqual(["A stored note", "After the tear"]);
});

test("a newer format is refused, with the fix", async () => {
  const project = stored();
  project.edit(`${RUN}/journal.jsonl`, '"version":1', '"version":2');
  expect(await project.ralph("status")).toMatchObject({ code: 2, stderr: expect.stringContaining("Update Ralph") });
});

test("the cached fold equals the whole one", async () => {
  const project = new Project();
  await project.ralph("run", "Go", project.agent("seq $N 500"), "--max-iterations", "15");
  const cached = await project.status();
  rmSync(project.path(`.git/ralph/runs/${cached.id}/cache.json`));
  expect(await project.status()).toEqual(cached);
});

test("a check that took a minute runs on claims only", async () => {
  const project = new Project();
  await project.ralph(
    "run",
    "Go",
    project.agent("true", "true", CLAIM),
    "--verify",
    "echo ran >> $ASIDE/check",
    "--max-iterations",
    "1",
  );
  project.edit(`.git/ralph/runs/${(await project.status()).id}/journal.jsonl`, /"ms":\d+/g, '"ms":60000');
  expect((await project.ralph("resume", "--max-iterations", "3")).code).toBe(0);
  expect(project.read("../aside/check")).toBe("ran\n".repeat(3));
});
