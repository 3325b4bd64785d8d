import { existsSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { needs } from "../support/needs.ts";
import { BLOCKED, feat, MEET, PAUSE, planned, runPlan, subjects, WORK } from "../support/plans.ts";
import { CLAIM, Project, plan, STATE, story, until } from "../support/project.ts";
import { SAVED_AS } from "../support/variants.ts";
import { BRANCH, checkoutOf, FIX, makeDirty, RUN } from "../support/worktree.ts";

const mergeCommand = (text) => /To merge it: (.*)/.exec(text)[1];

test("a task is committed on its branch, a dirty checkout stays as it is, and the ending's command merges", async () => {
  const project = new Project({ ".gitignore": "node_modules\n", "node_modules/dep": "dep" });
  makeDirty(project);
  project.write("PROMPT.md", "Fix the token refresh\n");
  const before = checkoutOf(project);
  const agent = project.agent(`pwd > $ASIDE/where; test -f node_modules/dep && test ! -f scratch && ${FIX}`);
  const { code, text } = await project.ralph("run", "PROMPT.md", "--worktree", "--verify", "test -f token", agent);
  expect(code, text).toBe(0);
  expect(text).toMatch(/uncommitted.*left out/i);
  expect(checkoutOf(project)).toBe(before);
  expect(project.read("../aside/where")).toContain("/.local/share/ralph/");
  expect((await project.status()).branch).toBe(BRANCH);
  expect(project.sh(`git diff --name-only main ${BRANCH}`)).toBe("token");
  expect(project.sh(`${mergeCommand(text)} >/dev/null; cat token scratch`)).toBe("fixed\nmine");
});

test.each(["1", "2"])("an untracked plan runs with --parallel %s, and the ending's command merges", async (lanes) => {
  const project = new Project();
  project.write("prd.json", plan(story("A"), story("B")));
  const before = checkoutOf(project);
  const { code, text } = await runPlan(project, [WORK], "--prd", "prd.json", "--worktree", "--parallel", lanes);
  expect(code, text).toBe(0);
  expect(checkoutOf(project)).toBe(before);
  expect(subjects(project)).toEqual(expect.arrayContaining([feat("A"), feat("B")]));
  expect(() => project.sh("git merge ralph/demo")).toThrow(/would be overwritten/);
  project.sh(mergeCommand(text));
  expect(project.has("A")).toBe(true);
  expect(project.has("B")).toBe(true);
  expect(project.read("prd.json")).not.toContain("false");
});

test("a named branch is continued, and refused while the user has it checked out", async () => {
  const project = new Project();
  const agent = project.agent(`touch work-$N; ${CLAIM}`);
  for (const _ of [1, 2]) expect((await project.ralph(RUN, "--branch", "fix", agent)).code).toBe(0);
  expect(project.sh("git diff --name-only main fix")).toBe("work-1\nwork-2");
  const refused = await project.ralph(RUN, "--branch", "main", agent);
  expect(refused.code).toBe(2);
  expect(refused.text).toContain("is checked out in");
});

test("two runs go side by side, each from HEAD, and the second's branch gets its id", async () => {
  const project = new Project();
  const agent = project.agent(`${MEET}; touch work-$N; ${CLAIM}`);
  const results = await Promise.all([project.ralph(RUN, agent), project.ralph(RUN, agent)]);
  for (const { code, text } of results) expect(code, text).toBe(0);
  const runs = await project.runs();
  expect(runs.filter(({ id, branch }) => branch === `${BRANCH}-${id}`)).toHaveLength(1);
  expect(runs.map(({ branch }) => project.sh(`git diff --name-only main ${branch}`)).sort()).toEqual([
    "work-1",
    "work-2",
  ]);
});

test("a failing commit hook is a failed gate", async () => {
  const project = new Project();
  project.write(".git/hooks/pre-commit", "#!/bin/sh\ntest -f tidy || { echo untidy; exit 1; }\n", 0o755);
  const { code, text } = await project.ralph(RUN, project.agent(FIX, `touch tidy; ${CLAIM}`));
  expect(code, text).toBe(0);
  expect(project.prompts[1]).toContain("untidy");
  expect(project.sh(`git diff --name-only main ${BRANCH}`)).toBe("tidy\ntoken");
});

test("unfinished work is committed and marked, is steered from the main checkout, and resume finishes it", async () => {
  const project = new Project();
  expect((await project.ralph(RUN, project.agent(`echo half > half; ${BLOCKED}`, FIX))).code).toBe(3);
  expect(subjects(project, `main..${BRANCH}`)).toEqual([expect.stringMatching(/^wip: unfinished \(blocked\)/)]);
  project.edit(STATE, "Fix the token refresh", "Fix it with the new key");
  expect((await project.ralph("resume")).code).toBe(0);
  expect(project.prompts[1]).toContain("with the new key");
  expect(subjects(project, `main..${BRANCH}`)).toEqual([expect.not.stringContaining("wip")]);
  expect((await project.ralph("diff", "--all")).stdout).toMatch(/\+half[\s\S]*\+fixed/);
});

test("uncommitted settings, saved as UTF-16, are read from the main checkout", async () => {
  const save = new Map(SAVED_AS).get("UTF-16LE");
  const project = new Project();
  project.write(".claude/ralph.yaml", save("worktree: true\nbranch: fix\n"));
  expect((await project.ralph("run", "Fix", project.agent(FIX))).code).toBe(0);
  expect(project.sh("git show fix:token")).toBe("fixed");
});

needs("bwrap")("under --sandbox the agent writes its worktree, and not the main checkout", async () => {
  const project = new Project();
  const command = `touch '${project.path("escaped")}'; ${FIX}`;
  const { code, text } = await project.ralph(RUN, "--sandbox", "--agent-command", command);
  expect(code, text).toBe(0);
  expect(project.sh(`git show ${BRANCH}:token`)).toBe("fixed");
  expect(project.has("escaped")).toBe(false);
});

test.each([[[]], [["--setup", "true"]]])(
  "a story's worktree runs hooks from an ignored folder, with %j",
  async (setup) => {
    const project = planned("AB", { ".gitignore": "node_modules\n", "node_modules/dep": "dep" });
    project.write(".husky/_/.gitignore", "*\n");
    project.write(".husky/_/pre-commit", "#!/bin/sh\npwd >> $ASIDE/hooked\n", 0o755);
    project.sh("git config core.hooksPath .husky/_");
    const agent = `test -f node_modules/dep && touch $ASIDE/prepared; ${WORK}`;
    const { code, text } = await runPlan(project, [agent], "--prd", "prd.json", "--parallel", "2", setup);
    expect(code, text).toBe(0);
    expect(project.read("../aside/hooked")).toContain(".ralph-worktrees");
    expect(project.has("../aside/prepared")).toBe(!setup.length);
  },
);

test("clean takes finished runs' worktrees, and never unsaved work or a running run's", async () => {
  const project = new Project();
  const agent = project.agent(`pwd > $ASIDE/where; until test -f $ASIDE/go; do sleep 0.05; done; ${FIX}`);
  const runner = project.start(RUN, agent);
  const where = await until(() => project.has("../aside/where") && project.read("../aside/where").trim());
  expect((await project.ralph("clean")).text).toContain("No finished run");
  project.write("../aside/go", "");
  await runner.done;
  expect((await project.ralph("clean", "--dry-run")).text).toContain(`Would remove ${where}`);
  writeFileSync(`${where}/notes`, "mine");
  expect((await project.ralph("clean")).text).toMatch(/Kept .*notes/);
  project.sh(`cd '${where}'; git add notes; git commit -qm Notes`);
  expect((await project.ralph("clean")).text).toContain(`Removed ${where}`);
  expect(existsSync(where)).toBe(false);
  expect(project.sh(`git show ${BRANCH}:notes`)).toBe("mine");
  expect((await project.ralph("diff", "--all")).stdout).toContain("+fixed");
});

test("ralph plan shows how far an unfinished run is, unless a file is named", async () => {
  const project = planned("AB");
  await runPlan(project, [WORK, PAUSE], "--prd", "prd.json", "--worktree");
  expect((await project.ralph("plan")).stdout).toContain("1 of 2 stories passed");
  expect((await project.ralph("plan", "prd.json")).stdout).toContain("0 of 2 stories passed");
});

test("a run that finds its plan done on the branch still says how to merge it", async () => {
  const project = planned("A");
  await runPlan(project, [WORK], "--prd", "prd.json", "--worktree");
  const { text } = await runPlan(project, [WORK], "--prd", "prd.json", "--worktree");
  expect(project.prompts.length).toBe(1);
  expect(mergeCommand(text)).toBe("git merge ralph/demo");
});

test("a rollback, and the command that takes it back, leave the main checkout alone", async () => {
  const project = new Project();
  await project.ralph(RUN, project.agent(`pwd > $ASIDE/where; ${FIX}`));
  const before = checkoutOf(project);
  const { text } = await project.ralph("rollback", "0");
  expect(text).not.toContain("Commits and staged changes are as they were");
  expect(project.sh(`git diff --name-only main ${BRANCH}`)).toBe("");
  expect((await project.ralph("report", "--markdown")).stdout).not.toContain(project.dir);
  await project.ralph(/work back: ralph (.*)/.exec(text)[1].split(" "));
  expect(checkoutOf(project)).toEqual(before);
  expect(project.sh('cat "$(cat $ASIDE/where)/token"')).toBe("fixed");
});

test("clean keeps a worktree whose commit is on no branch, and names the commit", async () => {
  const project = new Project();
  await project.ralph(RUN, project.agent(`pwd > $ASIDE/where; ${FIX}`));
  const where = project.read("../aside/where").trim();
  project.sh(`cd '${where}'; git switch -q --detach main; echo mine > notes; git add notes; git commit -qm Notes`);
  const commit = project.sh(`git -C '${where}' rev-parse --short=7 HEAD`);
  const { text } = await project.ralph("clean");
  expect(existsSync(`${where}/notes`)).toBe(true);
  expect(text).toContain(commit);
});
