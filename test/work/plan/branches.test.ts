// Only the plan's branch moves, only by a story's change, and what has passed stays passed.
import { renameSync } from "node:fs";
import { expect, test } from "vitest";
import { BLOCKED, feat, MEET, PAUSE, planned, runPlan, subjects, WORK } from "../../support/plans.ts";
import { CLAIM, Project, plan, story } from "../../support/project.ts";

const inMain = (command) => `(cd "$RALPH_ROOT"; ${command})`;
const filesIn = (project, commit) => project.sh(`git ls-tree -r --name-only ${commit} | xargs`);
const SUBMODULE = "git -c protocol.file.allow=always submodule -q";

/** A story's id, what it does, and where that shows. */
const NESTED_WORK = [
  ["commits", `${SUBMODULE} update --init; cd sub; touch new; git add new; git commit -qm New`, "sub/new"],
  ["edits", `${SUBMODULE} update --init; touch sub/new`, "sub/new"],
  ["writes", "touch sub/new", "sub/new"],
  ["moves", "git update-index --cacheinfo 160000,$(git -C $ASIDE/lib rev-parse HEAD~),sub; git commit -qm Move", "sub"],
  ["inits", "git init -q app; touch app/new", "app/new"],
];

test("a parallel story that changes a submodule, or runs git init, has not passed, and its worktree is kept", async () => {
  const project = planned([...NESTED_WORK.map(([id]) => id), "B"]);
  project.sh(
    "git init -q $ASIDE/lib; cd $ASIDE/lib; git commit -q --allow-empty -m 1; git commit -q --allow-empty -m 2",
  );
  project.sh(`${SUBMODULE} add $ASIDE/lib sub; git commit -qm Sub`);
  const steps = NESTED_WORK.map(([id, step]) => `test $STORY != ${id} || (${step})`);
  const { code, stdout } = await runPlan(project, [[...steps, WORK].join("; ")], "--parallel=6", "--max-attempts=1");
  expect(code, stdout).toBe(3);
  expect(subjects(project), stdout).toEqual([feat("B")]);
  for (const [id, , file] of NESTED_WORK)
    expect(project.sh(`ls -d .ralph-worktrees/*/story-${id}/${file} | wc -l`), `${id}\n${stdout}`).toBe("1");
});

test("a story's own repository lands as files, once the agent removes its .git", async () => {
  const project = planned("A");
  const folders = ["README.md", "app", "staged"];
  const init = `rm README.md; for name in ${folders.join(" ")}; do git init -q $name; touch $name/new; done
    git -C staged commit -q --allow-empty -m First; git add staged`;
  await runPlan(project, [`${init}; ${CLAIM}`, `rm -rf */.git; git reset -q; ${CLAIM}`]);
  expect(project.prompts[1]).toContain("remove the .git folder");
  for (const folder of folders) {
    expect(project.prompts[1]).toContain(`${folder}/`);
    expect(filesIn(project, "HEAD")).toContain(`${folder}/new`);
  }
});

test("landing stops at a name that the user has, ignored", async () => {
  const project = planned("A", { ".gitignore": "local.cfg\n", "local.cfg": "mine" });
  const { code, stdout } = await runPlan(project, [`: > .gitignore; echo story > local.cfg; ${CLAIM}`], "--parallel=2");
  expect(code).toBe(7);
  expect(project.read("local.cfg")).toBe("mine");
  expect(project.sh("git status --porcelain")).toBe("");
  expect(stdout).toContain("A cannot land: it adds local.cfg");
  project.sh("mv local.cfg $ASIDE");
  expect((await project.ralph("resume")).code).toBe(0);
  expect(project.read("local.cfg")).toBe("story\n");
});

test("the user switches branch during --parallel: the plan goes on, and ends, on its own", async () => {
  const project = planned("ABC");
  const user = inMain("git switch -qc mine; touch mine; git add mine; git commit -qm Mine; echo more >> README.md");
  const step = `test $N != 1 || { ${user}; touch $ASIDE/gone; }; until test -f $ASIDE/gone; do sleep 0.05; done; echo "## - $STORY" >> progress.txt; ${WORK}`;
  const { code, stdout } = await runPlan(project, [step], "--parallel=2", "--verify", "test ! -f mine");
  expect(code, stdout).toBe(0);
  expect(subjects(project, "main..mine"), stdout).toEqual(["Mine"]);
  expect(subjects(project).sort(), stdout).toEqual([..."ABC"].map(feat));
  expect(project.sh("git status --porcelain -b; git worktree list | wc -l")).toBe("## mine\n M README.md\n1");
  expect(
    project.sh("git show ralph/demo:prd.json | grep -c true; git show ralph/demo:progress.txt | grep -c '^## - '"),
  ).toBe("3\n3");
});

test("the user's edits during --parallel stay uncommitted, through the final checks too", async () => {
  const project = new Project({
    "prd.json": plan(story("A", { verify: ["test -f A"] }), story("B", { dependsOn: ["A"] })),
  });
  const steps = [`${inMain("echo mine >> README.md; touch notes")}; ${WORK}`, `rm A; ${WORK}`, `touch A; ${CLAIM}`];
  const { code, stdout } = await runPlan(project, steps, "--parallel=2");
  expect(code, stdout).toBe(0);
  expect(subjects(project).length, stdout).toBe(3);
  expect(project.sh("git status --porcelain"), stdout).toBe("M README.md\n?? notes");
  expect(project.sh("git worktree list | wc -l")).toBe("1");
});

test("agents check out the user's branches in their worktrees, and one of them commits there", async () => {
  const project = planned("AB");
  project.sh(
    "git switch -qc mine-A; touch mine; git add mine; git commit -qm Mine; git branch mine-B; git switch -q main",
  );
  const branches = () => project.sh("git branch -v --no-abbrev --list 'mine-*'");
  const before = branches();
  const commitInB = "test $STORY = A || { git add -A; git commit -qm wip; }";
  const step = `${MEET}; git checkout -q mine-$STORY; touch $STORY; ${commitInB}; ${CLAIM}`;
  const { code, stdout } = await runPlan(project, [step], "--parallel=2");
  expect(code, stdout).toBe(0);
  expect(branches(), stdout).toEqual(before);
  expect(subjects(project).sort(), stdout).toEqual([feat("A"), feat("B")]);
  expect(filesIn(project, "ralph/demo")).toBe("A B README.md prd.json progress.txt");
});

test.each([
  [["--hard", "--soft"], ""],
  [["--hard"], "prd.json\n"],
])("an earlier story's commit that is reset away %j is put back; ignored: %j", async (ways, ignored) => {
  const ids = [..."ABC"].slice(0, ways.length + 1);
  const project = planned(ids, { ".gitignore": ignored });
  const { code, stdout } = await runPlan(project, [WORK, ...ways.map((how) => `git reset -q ${how} HEAD~; ${WORK}`)]);
  expect(code, stdout).toBe(0);
  expect(subjects(project), stdout).toEqual(ids.map(feat));
  expect(project.prompts.length, stdout).toBe(ids.length);
  expect(
    ids.filter((id) => project.has(id)),
    stdout,
  ).toEqual(ids);
  expect(stdout.match(/Put back commits that were taken off ralph\/demo/g), stdout).toHaveLength(ways.length);
});

test("if the user resets a story's commit away, the story is open again", async () => {
  const project = planned("AB", { ".gitignore": "prd.json\n" });
  await runPlan(project, [WORK, PAUSE, WORK]);
  project.sh("git reset -q --hard HEAD~");
  const { code, text } = await project.ralph("resume");
  expect(code, text).toBe(0);
  expect(project.prompts.length, text).toBe(4);
  expect(project.sh("git ls-files A B"), text).toBe("A\nB");
});

test("if the user rebases it, or squashes it, all is well", async () => {
  const project = planned("AB", { ".gitignore": "prd.json\n" });
  await runPlan(project, [WORK, PAUSE, PAUSE, WORK]);
  project.sh("git switch -q main; git commit -q --allow-empty -m More; git switch -q -; git rebase -q main");
  const rebased = await project.ralph("resume");
  expect(project.prompts[2], rebased.text).toContain("Your story: B");
  project.sh("git reset -q --soft main; git commit -qm Squashed");
  const { code, text } = await project.ralph("resume");
  expect(code, text).toBe(0);
  expect(project.prompts.length, text).toBe(4);
  expect(project.sh("git ls-files A B"), text).toBe("A\nB");
});

test("--restart begins where the branch was cut: from the branch, from another, and with no reflog", async () => {
  const project = planned("A");
  project.sh("git switch -qc develop; touch cut; git add cut; git commit -qm Cut");
  await runPlan(project, [WORK]);
  for (const before of ["true", "git switch -q main", "git reflog expire --expire=now --all"]) {
    project.sh(before);
    expect((await runPlan(project, [WORK], "--restart")).code, before).toBe(0);
    expect(subjects(project), before).toEqual(["Cut", feat("A")]);
  }
});

const CONFLICT =
  "git switch -qc other; echo a > README.md; git commit -qam a; git switch -q main; echo b > README.md; git commit -qam b";

test.each([
  ["--restart with branchName: main", "sed -i 's|ralph/demo|main|' prd.json", ["--restart"], "would rename main"],
  ["a rebase", `${CONFLICT}; git rebase other; git checkout --ours .; git add -A`, [], "git rebase --abort"],
  ["a merge", `${CONFLICT}; git merge other; git checkout --ours .; git add -A`, [], "git merge --abort"],
])("%s is refused", async (_what, before, flags, said) => {
  const project = planned("A");
  project.sh(before);
  const refs = project.sh("git for-each-ref");
  expect(await runPlan(project, [WORK], flags)).toMatchObject({ code: 2, stderr: expect.stringContaining(said) });
  expect(project.sh("git for-each-ref")).toBe(refs);
});

test("a plan that starts detached, with no branchName, is given a branch", async () => {
  const project = planned("A");
  project.sh("sed -i /branchName/d prd.json; git commit -qam Unnamed; git switch -q --detach");
  await runPlan(project, [WORK]);
  expect(subjects(project)).toEqual([feat("A")]);
});

test("a paused parallel run resumes when the project's folder is renamed, even if git forgets the worktree", async () => {
  const project = planned("A");
  const renameTo = (name) => {
    renameSync(project.dir, project.path(name));
    project.dir = project.path(name);
  };
  await runPlan(project, [`touch half; ${PAUSE}`, `touch more; ${PAUSE}`, WORK], "--parallel=2");
  renameTo("../renamed");
  project.sh("git worktree prune");
  const forgotten = await project.ralph("resume");
  expect(forgotten.code, forgotten.text).toBe(7);
  expect(project.prompts.length, forgotten.text).toBe(2);
  renameTo("../renamed again");
  const { code, text } = await project.ralph("resume");
  expect(code, text).toBe(0);
  expect(filesIn(project, "HEAD"), text).toBe("A README.md half more prd.json progress.txt");
  expect(project.sh("git worktree list | wc -l"), text).toBe("1");
});

test("a blocked story whose worktree was deleted gets its work from its branch", async () => {
  const project = planned("A");
  await runPlan(project, [`touch half; ${BLOCKED}`, WORK], "--parallel=2");
  project.sh("rm -rf .ralph-worktrees");
  expect((await project.ralph("resume")).code).toBe(0);
  expect(project.has("half")).toBe(true);
});
