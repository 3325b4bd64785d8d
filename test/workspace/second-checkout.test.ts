import { expect, test } from "vitest";
import { sleepBetween } from "../../src/process/sleep.ts";
import { CLAIM, Project, plan, story, until } from "../support/project.ts";
import { BRANCH, endingOf, FIX, RUN, withGitHub, withSubmodule } from "../support/worktree.ts";

test.each([
  ["a worktree", RUN],
  ["a story's worktree within it", ["run", "--prd", "prd.json", "--worktree", "--parallel", "2"]],
  ["the copy, under --setup", ["run", "Fix", "--setup", "true"]],
])("submodules are filled in %s, with their remote gone", async (_where, args) => {
  const project = new Project({ "prd.json": plan(story("A")), "test/a.sh": "test -f sub/lib\n" });
  withSubmodule(project, { lib: "" });
  project.sh("rm -rf $ASIDE/lib");
  const agent = project.agent(`touch fix.sh; echo 'test -f fix.sh' >> test/a.sh; ${CLAIM}`);
  const run = await project.ralph(args, agent, "--verify", "sh test/a.sh", "--max-iterations", "1");
  expect(endingOf(run)).toContain("completed: proved");
  expect((await project.ralph("clean")).stdout).not.toContain("Kept");
});

test("a copied file that names the user's checkout names the worktree, and a tracked one is warned of", async () => {
  const project = new Project({ ".gitignore": ".env\n*.db\n" });
  project.write(
    ".env",
    Buffer.from(`DB="${project.dir}/app.db"\nURL=file:${encodeURI(project.dir)}/app.db\n# caf\xe9\n`, "latin1"),
  );
  project.write("app.db", "mine\n");
  project.write("config.json", { db: `${project.dir}/app.db` });
  project.sh("git add -A; git commit -qm Config");
  const run = await project.ralph(RUN, project.agent(`. ./.env; echo more >> "$DB"; cp .env $ASIDE/env; ${FIX}`));
  expect(project.read("app.db")).toBe("mine\n");
  expect(project.read("../aside/env")).toMatch(/URL=file:.*worktrees.*my%20project\/app.db\n/);
  expect(project.sh("tail -1 $ASIDE/env | od -c")).toContain("351");
  expect(run.stdout).toContain("still lead to your own checkout: config.json");
});

test("two live runs have a RALPH_SLOT each, and one that is alone has the first", async () => {
  const project = new Project();
  const agent = project.agent(`echo $RALPH_SLOT >> $ASIDE/slots; until test -f $ASIDE/go; do sleep 0.05; done; ${FIX}`);
  const runs = [project.start(RUN, agent), project.start(RUN, agent)];
  await until(() => project.has("../aside/slots") && project.read("../aside/slots").length === 4);
  project.write("../aside/go", "");
  await Promise.all(runs.map(({ done }) => done));
  await project.ralph(RUN, agent);
  expect(project.read("../aside/slots")).toMatch(/^(1\n2|2\n1)\n1\n$/);
});

test("a branch that only the remote has is continued, fetched or not", async () => {
  const project = new Project();
  const pulls = await withGitHub(project);
  project.sh(
    "git switch -qc theirs; touch earlier; git add -A; git commit -qm Earlier; git push -q ../remote theirs; git switch -q main; git branch -qD theirs",
  );
  await project.ralph(RUN, "--branch", "theirs", "--pr", project.agent(FIX));
  expect(pulls).toHaveLength(1);
  expect(project.sh("git --git-dir=../remote log --format=%s main..theirs")).toBe("Fix the token refresh\nEarlier");
});

test.each([
  ["a task", RUN],
  ["a plan", ["run", "--prd", "prd.json", "--verify", "true"]],
])("a branch that the agent renames is followed in %s", async (_what, args) => {
  const project = new Project({ "prd.json": plan(story("A")) });
  const run = await project.ralph(args, project.agent(`git branch -m better; ${FIX}`));
  expect(endingOf(run)).toContain("The work is on the branch better");
  expect(project.sh("git branch --format='%(refname:short)' --list better main 'ralph/*'")).toBe("better\nmain");
});

test("commits on another branch are named in the ending", async () => {
  const project = new Project();
  const aside = "git switch -qc side; touch idea; git add idea; git commit -qm Idea; git switch -q -";
  const run = await project.ralph(RUN, project.agent(`${aside}; ${FIX}`));
  expect(endingOf(run)).toContain("Commits were made on another branch: side");
  expect(endingOf(run)).toContain(`The work is on the branch ${BRANCH}`);
});

test.each([[[]], [["--parallel", "2"]]])("a plan that the agent files away stays one plan %j", async (flags) => {
  const project = new Project({ "plans/prd.json": plan(story("A")) });
  const agent = project.agent(`mkdir plans/completed; git mv plans/prd.json plans/completed; ${FIX}`);
  const run = await project.ralph("run", "--prd", "plans/prd.json", "--verify", "true", agent, flags);
  expect(run.code, run.text).toBe(0);
  expect(project.sh("git ls-files '*prd.json'")).toBe("plans/prd.json");
});

test("the user's git configuration changes no grade, and no landing", async () => {
  const project = new Project({
    "prd.json": plan(story("A")),
    "package.json": { dependencies: { x: "file:../aside" } },
    "test/a.sh": "test -d ../aside\n",
  });
  const settings =
    "color.ui=always color.grep=always grep.lineNumber=true grep.column=true merge.verifySignatures=true diff.noprefix=true log.showSignature=true";
  for (const setting of settings.split(" ")) project.sh(`git config ${setting.replace("=", " ")}`);
  const agent = project.agent(`touch fix.sh; echo 'test -d ../aside && test -f fix.sh' > test/b.sh; ${CLAIM}`);
  const run = await project.ralph(
    "run",
    agent,
    "--parallel",
    "2",
    "--verify",
    "for t in test/*.sh; do sh $t || exit 1; done",
  );
  expect(endingOf(run)).toContain("completed: proved");
});

test.runIf(process.getuid?.() === 0)("a folder that git does not trust is refused first, with the fix", async () => {
  const project = new Project();
  project.sh("chown -R 12345 .");
  const run = await project.ralph("run", "Go", project.agent(FIX));
  expect(run.code).toBe(2);
  expect(run.stderr).toContain("git config --global --add safe.directory");
});

test.each([
  ["a stall of 7 s", { wall: 7000, steady: 7000, cpu: 0 }, 0],
  ["a suspension of 7 s", { wall: 7250, steady: 250, cpu: 0 }, 7000],
  ["an hour in a paused machine", { wall: 3_600_000, steady: 3_600_000, cpu: 0 }, 3_600_000],
  ["two minutes of our own work", { wall: 120_000, steady: 120_000, cpu: 110_000 }, 0],
])("%s counts as so much sleep", (_what, after, slept) => {
  expect(sleepBetween({ wall: 0, steady: 0, cpu: 0 }, after)).toBe(slept);
});
