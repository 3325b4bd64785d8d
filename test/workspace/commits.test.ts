// A commit points only to repositories, and to commits in them, that a clone can fetch.
import { expect, test } from "vitest";
import { BLOCKED, PAUSE, planned, runPlan, WORK } from "../support/plans.ts";
import { CLAIM } from "../support/project.ts";
import { endingOf, withSubmodule } from "../support/worktree.ts";

const COMMIT_INSIDE = "(cd sub; echo 2 > lib; git commit -qam Second)";
const UPGRADE = "git -C sub pull -q";
const publish = (project) => project.sh("cd $ASIDE/lib; echo 2 > lib; git commit -qam Upstream; git rev-parse HEAD");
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
  const published = publish(project);
  const { text } = await runPlan(project, [CLAIM, `${UPGRADE}; ${CLAIM}`], "--verify", "true");
  expect(project.sh("git rev-parse ralph/demo:sub")).toBe(published);
  expect(text).not.toContain("Kept out");
  expect((await project.status()).doubts).toEqual([]);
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

test.each([":", "git commit -qam Mine"])(
  "a pull's pointer stays, though the submodule is behind it (%s)",
  async (step) => {
    const project = planned("A");
    withSubmodule(project, { lib: "1\n" });
    await runPlan(project, [PAUSE, `${step}; ${WORK}`]);
    const pulled = publish(project);
    project.sh(`git update-index --cacheinfo 160000,${pulled},sub; git commit -qm Pulled`);
    const { code, text } = await project.ralph("resume");
    expect(code, text).toBe(0);
    expect(project.sh("git rev-parse ralph/demo:sub")).toBe(pulled);
  },
);

test("a story that needs a repository which an earlier one left is doubted", async () => {
  const project = planned("AB");
  const steps = [`git init -q app; touch app/lib; ${BLOCKED}`, WORK];
  const { text } = await runPlan(project, steps, "--verify", "test -f app/lib", "--max-iterations", "3");
  expect((await project.status()).doubts, text).toMatchObject([{ kind: "uncommitted", file: "app/" }]);
});

test.each([
  [
    "the agent moves the submodule after it",
    [PAUSE, `git mv sub moved; ${WORK}`],
    `${UPGRADE}; git commit -qam Up`,
    "moved",
  ],
  ["the agent fetches it by no name", [PAUSE, `cd sub; git pull -q $ASIDE/lib; cd ..; ${WORK}`], ":", "sub"],
  ["the story was blocked in between", [`${UPGRADE}; ${BLOCKED}`, WORK], ":", "sub"],
  ["the user makes it while the plan is stopped", [PAUSE, WORK], UPGRADE, "sub"],
])("an upgrade is delivered when %s", async (_when, steps, meanwhile, folder) => {
  const project = planned("A");
  withSubmodule(project, { lib: "1\n" });
  const published = publish(project);
  await runPlan(project, steps);
  project.sh(meanwhile);
  const { text } = await project.ralph("resume");
  expect(pointers(project, "ralph/demo"), text).toBe(`160000 commit ${published}\t${folder}`);
  expect(text).not.toContain("Kept out");
});

test("a story's worktree follows an upgrade that has landed meanwhile", async () => {
  const project = planned("A");
  withSubmodule(project, { lib: "1\n" });
  publish(project);
  await runPlan(
    project,
    [`touch half; ${BLOCKED}`, WORK],
    "--parallel=2",
    "--verify",
    "test ! -f needs || cmp needs sub/lib",
  );
  project.sh(`${UPGRADE}; echo 2 > needs; git add sub needs; git commit -qm Upgrade`);
  const { code, text } = await project.ralph("resume");
  expect(code, text).toBe(0);
});

test("a new file outside a sparse checkout is committed, and what is not checked out stays", async () => {
  const project = planned("A", { "near/file": "", "far/old": "" });
  project.sh("git sparse-checkout set near");
  const { code, text } = await runPlan(project, [`mkdir far; touch far/new; ${CLAIM}`]);
  expect(code, text).toBe(0);
  expect(project.sh("git ls-tree -r --name-only ralph/demo far")).toBe("far/new\nfar/old");
});
