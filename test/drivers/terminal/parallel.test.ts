import { expect, test } from "vitest";
import { expectFailureForgotten } from "../../support/plans.ts";
import { CLAIM, Project, plan, story, until } from "../../support/project.ts";

const planned = (ids, more = {}) => new Project({ "prd.json": plan(...[...ids].map((id) => story(id))), ...more });
const RUN = ["run", "--yolo", "--parallel", "2"];
const run = (project, step, ...flags) => project.ralph(RUN, project.agent(step), flags);
/** Holds an agent until two have been called. */
const MEET = "until test -d $ASIDE/call-2; do sleep 0.05; done";
const worktrees = (project) => project.sh("git worktree list").split("\n").length - 1;

test("stories run side by side, set up in the loop's subfolder, and land one commit each", async () => {
  const project = new Project({
    "app/prd.json": plan(story("A"), story("B"), story("C", { dependsOn: ["A", "B"], verify: ["test -f A -a -f B"] })),
  });
  project.dir = project.path("app");
  const note = `printf '## Codebase Patterns\\n- from %s\\n\\n## day - %s\\nnote\\n' $STORY $STORY > progress.txt`;
  const step = `${MEET}; echo "$(cat env) $(basename "$PWD")" > $STORY; test $STORY = C || ${note}; sed -i s/false/true/ prd.json; git add $STORY prd.json; git commit -qm wip`;
  const { code } = await run(
    project,
    step,
    "--setup",
    'echo $RALPH_SLOT $(basename "$RALPH_ROOT") > env',
    "--verify",
    'test -n "$RALPH_SLOT"',
  );
  expect(code).toBe(0);
  expect(project.read("A")).toBe("1 app app\n");
  expect(project.read("B")).toBe("2 app app\n");
  expect(project.has("env")).toBe(false);
  expect(project.sh("git log --format=%s main..HEAD | sort")).toBe(
    [..."ABC"].map((id) => `feat: ${id} - Title of ${id}`).join("\n"),
  );
  expect(project.prompts[2]).toMatch(/Codebase Patterns:\n```\n- from [AB]\n- from [AB]/);
  expect(project.read("progress.txt").match(/^## .* - [ABC]$/gm).length).toBe(3);
  expect(project.sh("git status --porcelain")).toBe("");
  expect(worktrees(project)).toBe(0);
});

test("a conflict goes back to that story's agent, costs no attempt, and neither lands its markers nor shows once resolved", async () => {
  const project = planned("AB", { shared: "base\n" });
  const step = `${MEET}; case $N in 1|2) echo $STORY > shared ;; 4) sed -i '/^[<=>]/d' shared ;; esac; ${CLAIM}`;
  expect((await run(project, step, "--max-attempts", "2")).code).toBe(0);
  expect(project.prompts.slice(2).map((prompt) => prompt.includes("conflict in shared"))).toEqual([true, true]);
  expect(project.sh("sort shared")).toBe("A\nB");
  await expectFailureForgotten(project);
});

test("a red merge goes back to that story's agent", async () => {
  const project = planned("AB");
  const step = `${MEET}; touch $STORY; test $N -lt 3 || touch reconciled; ${CLAIM}`;
  expect((await run(project, step, "--verify", "test ! -f A -o ! -f B -o -f reconciled")).code).toBe(0);
  expect(project.prompts[2]).toContain("with their work merged into your files the gates fail");
});

test("the cap is shared, and unmerged work is kept", async () => {
  const project = planned("ABC");
  const { code, stdout } = await run(project, `${MEET}; touch unfinished`, "--max-iterations", "3");
  expect(code).toBe(1);
  expect(project.prompts.length).toBe(3);
  expect(stdout).toContain("Unmerged work is in");
  expect(project.sh("ls .ralph-worktrees/*/*/unfinished | wc -l; git status --porcelain")).toBe("2");
});

test("a hard story keeps its worktree and gets a branch; the others land", async () => {
  const project = planned("AB");
  const step = `touch $STORY; test $STORY = A -a ! -f $ASIDE/key && echo '<promise>BLOCKED</promise>' || ${CLAIM}`;
  expect((await run(project, step)).code).toBe(3);
  expect(project.has("A")).toBe(false);
  expect(project.has("B")).toBe(true);
  expect(worktrees(project)).toBe(1);
  expect(project.sh("git ls-tree --name-only $(git branch --list 'ralph-blocked/*') A")).toBe("A");
  project.write("../aside/key", "");
  expect((await project.ralph("resume")).code).toBe(0);
  expect(project.has("A")).toBe(true);
  expect(worktrees(project)).toBe(0);
});

test("resumes after kill -9, with the work in the worktrees", async () => {
  const project = planned("AB");
  const runner = project.start(
    RUN,
    project.agent(`if test $N -lt 3; then touch early-$STORY $ASIDE/$STORY; sleep 100; fi; ${CLAIM}`),
  );
  await until(() => project.has("../aside/A") && project.has("../aside/B"));
  runner.kill("SIGKILL");
  await runner.done;
  expect((await project.ralph("resume")).code).toBe(0);
  expect(project.sh("git ls-files 'early*'")).toBe("early-A\nearly-B");
  expect((await project.status()).iteration).toBe(2);
});

test("a failing --setup ends the run, and says why", async () => {
  expect(await run(planned("AB"), CLAIM, "--setup", "echo no registry; exit 9")).toMatchObject({
    code: 6,
    stdout: expect.stringContaining("no registry"),
  });
});

test.each([
  ["untracked", "", "1"],
  ["untracked", "", "2"],
  ["ignored", "prd.json\nprogress.txt\n", "1"],
  ["ignored", "prd.json\nprogress.txt\n", "2"],
])("a plan that is %s, with a report that git does not ignore (%j, --parallel %s)", async (_how, ignored, parallel) => {
  const report = `{ echo '<testsuite>'; for t in *.t; do echo "<testcase classname='c' name='$t'/>"; done; echo '</testsuite>'; } > junit.xml`;
  const project = new Project({ ".gitignore": ignored, "old.t": "" });
  project.write("prd.json", plan(story("A"), story("B", { dependsOn: ["A"] }), story("C")));
  const step = `if test $STORY = B; then rm -f A.t; else touch $STORY.t; fi; sed -i s/false/true/ prd.json`;
  const { code, stdout } = await run(
    project,
    step,
    "--parallel",
    parallel,
    "--verify",
    report,
    "--junit",
    "junit.xml",
    "--proof=off",
    "--max-attempts=1",
  );
  expect(code, stdout).toBe(3);
  expect(stdout).toContain("c > A.t is missing");
  expect(project.sh("git ls-files '*.t' '*.xml'")).toBe("A.t\nC.t\nold.t");
  expect(JSON.parse(project.read("prd.json")).userStories.map((each) => each.passes)).toEqual([true, false, true]);
});
