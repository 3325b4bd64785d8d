// A commit points only to repositories, and to commits in them, that a clone can fetch.
import { expect, test } from "vitest";
import { BLOCKED, PAUSE, planned, runPlan, WORK } from "../support/plans.ts";
import { endingOf, withSubmodule } from "../support/worktree.ts";

const COMMIT_INSIDE = "(cd sub; echo 2 > lib; git commit -qam Second)";
const pointers = (project, branch) => project.sh(`git ls-tree -r ${branch} | grep ^160000`);

test.each([
  ["in place", ":", []],
  ["in a worktree, and commits the pointer", "git commit -qam Move", ["--worktree"]],
])("a story commits inside a submodule %s: the pointer stays, and that is said", async (_where, then, flags) => {
  const project = planned("A");
  withSubmodule(project, { lib: "1\n" });
  const result = await runPlan(project, [`${COMMIT_INSIDE}; ${then}; ${WORK}`], ...flags);
  expect(result.code, result.text).toBe(0);
  expect(pointers(project, "ralph/demo")).toBe(pointers(project, "main"));
  expect(endingOf(result)).toMatch(/Kept out.*sub\//);
});

test("a pointer moves to a commit that is published, whatever other branches the submodule has", async () => {
  const project = planned("A");
  withSubmodule(project, { lib: "1\n" });
  project.sh("git -C sub branch mine $(git -C sub commit-tree -m Mine HEAD^{tree})");
  const published = project.sh("cd $ASIDE/lib; git commit -q --allow-empty -m Second; git rev-parse HEAD");
  const { text } = await runPlan(project, [`git -C sub pull -q; ${WORK}`]);
  expect(project.sh("git rev-parse ralph/demo:sub")).toBe(published);
  expect(text).not.toContain("Kept out");
});

test("the repositories that a blocked story leaves are named, and enter no later commit", async () => {
  const project = planned("ABC");
  withSubmodule(project, { lib: "1\n" });
  const { code, text } = await runPlan(project, [
    `${COMMIT_INSIDE}; git clone -q $ASIDE/lib cloned; git init -q empty; ${BLOCKED}`,
    WORK,
    `git add cloned; git commit -qam Mine; ${WORK}`,
  ]);
  expect(code, text).toBe(3);
  expect(project.sh("git ls-files A B C")).toBe("B\nC");
  expect(pointers(project, "ralph/demo")).toBe(pointers(project, "main"));
  expect(text).toMatch(/left as they are: sub, cloned\/, empty\//);
});

test("a submodule that a pull has left behind does not take its pointer back", async () => {
  const project = planned("A");
  withSubmodule(project, { lib: "1\n" });
  await runPlan(project, [PAUSE, WORK]);
  const pulled = project.sh("cd $ASIDE/lib; git commit -q --allow-empty -m Second; git rev-parse HEAD");
  project.sh(`git update-index --cacheinfo 160000,${pulled},sub; git commit -qm Pulled`);
  const { code, text } = await project.ralph("resume");
  expect(code, text).toBe(0);
  expect(project.sh("git rev-parse ralph/demo:sub")).toBe(pulled);
});

test("a story that needs a repository which an earlier one left is doubted", async () => {
  const project = planned("AB");
  const steps = [`git init -q app; touch app/lib; ${BLOCKED}`, WORK];
  const { text } = await runPlan(project, steps, "--verify", "test -f app/lib", "--max-iterations", "3");
  expect((await project.status()).doubts, text).toMatchObject([{ kind: "uncommitted", file: "app/" }]);
});
