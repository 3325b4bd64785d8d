// What was checked is what is delivered, and what stays out of the commit is named.
import { expect, test } from "vitest";
import { planned, runPlan, WORK } from "../support/plans.ts";
import { CLAIM, Project } from "../support/project.ts";
import { BRANCH, endingOf, FIX, RUN, withSubmodule } from "../support/worktree.ts";

const uncommitted = (file) => expect.objectContaining({ kind: "uncommitted", file });
const ADD_ENV = `echo MODE=test > .env.test; ${FIX}`;
const NEEDS_ENV = ["--verify", "test -f token -a -f .env.test"];
const RUNS = [
  ["a task in a worktree", (project, step, ...flags) => project.ralph(RUN, project.agent(step), ...flags)],
  ["a story", (project, step, ...flags) => runPlan(project, [step], ...flags)],
];

test.each(RUNS)("%s whose check passes only with a new .env.test is doubted", async (_what, run) => {
  const project = planned("A");
  const result = await run(project, ADD_ENV, NEEDS_ENV);
  const { proof, doubts } = await project.status();
  expect(proof, result.text).toBe("doubted");
  expect(doubts).toContainEqual(uncommitted(".env.test"));
  expect(endingOf(result)).toContain(".env.test");
  expect(project.sh("git log --branches --format= --name-only")).not.toContain(".env.test");
});

test.each(RUNS)("%s whose check passes only with an edit in a submodule is doubted", async (_what, run) => {
  const project = planned("A");
  // The folder's name is one that package managers use too.
  withSubmodule(project, { lib: "broken\n" }, "vendor/sub");
  const step = `git submodule -q update --init; echo fixed > vendor/sub/lib; ${FIX}`;
  const result = await run(project, step, "--verify", "grep -q fixed vendor/sub/lib", "--max-iterations", "3");
  const { proof, doubts } = await project.status();
  expect(proof, result.text).toBe("doubted");
  expect(doubts).toContainEqual(uncommitted("vendor/sub/"));
});

test("a new .env.test that no check needs is named, and raises no doubt", async () => {
  const project = new Project();
  const result = await project.ralph(RUN, "--verify", "test -f token", project.agent(ADD_ENV));
  expect(await project.status()).toMatchObject({ proof: "proved", doubts: [] });
  expect(endingOf(result)).toContain(".env.test");
});

test("under --proof off a new .env.test that the check needs is only named", async () => {
  const project = new Project();
  const result = await project.ralph(RUN, NEEDS_ENV, "--proof", "off", project.agent(ADD_ENV));
  expect(result.code, result.text).toBe(0);
  expect(project.prompts).toHaveLength(1);
  expect(endingOf(result)).toContain(".env.test");
});

test("diff --all shows the files that the branch changes, and no others", async () => {
  const project = new Project({ ".gitignore": ".env\n", ".env.test": "MODE=old\n", "backend/.env": "ignored\n" });
  await project.ralph(RUN, project.agent(`echo MODE=new > .env.test; echo new > backend/app.py; ${CLAIM}`));
  const { stdout } = await project.ralph("diff", "--all");
  const changedLines = (patch) => patch.split("\n").filter((line) => /^[+-]/.test(line));
  expect(project.sh(`git diff --name-status main ${BRANCH}`)).toBe("M\t.env.test\nA\tbackend/app.py");
  expect(changedLines(stdout)).toEqual(changedLines(project.sh(`git diff main ${BRANCH}`)));
});

test("work that a commit hook changes is checked again", async () => {
  const project = new Project();
  const hook = "#!/bin/sh\ntest -f tidy || { echo mangled > token; git add token; }\n";
  project.write(".git/hooks/pre-commit", hook, 0o755);
  const agent = project.agent(FIX, `touch tidy; ${FIX}`);
  const { code, text } = await project.ralph(RUN, "--verify", "grep -q fixed token", agent);
  expect(code, text).toBe(0);
  expect(project.prompts[1]).toContain("the commit hook changed token");
  expect(project.sh(`git log -p main..${BRANCH}`)).not.toContain("mangled");
});

test("what only a check writes is not delivered, be it tracked or new", async () => {
  const project = new Project({ stamp: "0\n" });
  const check = "date +%N > stamp; echo ran > check.log; test -f token";
  await project.ralph(RUN, "--verify", check, project.agent(FIX));
  expect(project.sh(`git diff --name-only main ${BRANCH}`)).toBe("token");
  expect((await project.ralph("clean")).text).toContain("Removed");
});

test.each(["1", "2"])("a story that needs a file which it has ignored is doubted (--parallel %s)", async (lanes) => {
  const project = planned("A");
  const step = `echo seed.json > .gitignore; echo 1 > seed.json; ${WORK}`;
  const { text } = await runPlan(
    project,
    [step],
    "--parallel",
    lanes,
    "--verify",
    "test -f seed.json",
    "--max-iterations",
    "2",
  );
  expect((await project.status()).doubts, text).toMatchObject([{ kind: "uncommitted", file: "seed.json" }]);
});
