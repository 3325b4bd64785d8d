// Where a plan meets the gates, the limits and worktrees.
import { expect, test } from "vitest";
import { fakeAgent, says } from "../../support/fake-agent.ts";
import { MEET, planned, runPlan, WORK } from "../../support/plans.ts";
import { CLAIM, STATE } from "../../support/project.ts";

test.each(["1", "2"])(
  "--protect blames nobody for our own writes, or for what a worktree lacks (--parallel %s)",
  async (lanes) => {
    const project = planned("ABC", { ".gitignore": ".env\n", ".env": "KEY", "progress.txt": "", "a.txt": "" });
    const step = `echo "## today - $STORY" >> progress.txt; ${WORK}`;
    const protect = ["*.json", "*.txt", ".env"].flatMap((glob) => ["--protect", glob]);
    const { code, stdout } = await runPlan(project, [step], protect, "--parallel", lanes);
    expect(code, stdout).toBe(0);
    expect(stdout).not.toContain("✗");
  },
);

test("in a worktree, a file that another story has landed is protected, and so is one that --setup made", async () => {
  const project = planned("AB", { ".gitignore": ".env\n", ".env": "KEY", "test/old": "", shared: "" });
  const steps = [1, 2].map(() => `${MEET}; echo $STORY > shared; touch test/$STORY; ${CLAIM}`);
  steps.push(`echo both > shared; rm test/A test/B; echo other > .env; ${CLAIM}`);
  const flags = ["--protect", "test/**", "--protect", ".env", "--setup", 'cp "$RALPH_ROOT/.env" .', "--parallel", "2"];
  const { stdout } = await runPlan(project, steps, flags);
  expect(stdout).toMatch(/protected files: test\/[AB] was deleted or renamed, \.env was changed\n/);
});

/** A check that edits the state file the first time that it sees both stories' work `after` times. */
const editing = (edit, after) =>
  `test -f A -a -f B || exit 0; echo >> $ASIDE/seen; test $(wc -l < $ASIDE/seen) != ${after} || sed -i '${edit}' "$RALPH_ROOT/${STATE}"`;

test.each([
  ["the final checks", "1", 2],
  ["a landing", "2", 1],
])("a gate that is added during %s runs", async (_when, lanes, after) => {
  const step = lanes === "1" ? WORK : `${MEET}; ${WORK}`;
  const flags = ["--verify", "sh check.sh", "--parallel", lanes, "--max-attempts", "1", "--max-iterations", "2"];
  const checked = planned("AB", { "check.sh": editing('s/^verify:/verify:\\n  - "false"/', after) });
  expect(await runPlan(checked, [step], flags)).toMatchObject({ code: 1, stdout: expect.stringContaining("✗ false") });
  expect(checked.sh("git log --format=%s main..HEAD").split("\n")).toHaveLength(after);

  const reviewed = planned("AB", { "check.sh": editing("s/^verify:/reviewer: claude\\nverify:/", after) });
  fakeAgent(reviewed, "claude", says("<verdict>REVISE</verdict>"));
  expect(await runPlan(reviewed, [step], flags)).toMatchObject({ code: 1, stdout: expect.stringContaining("REVISE") });
});

test("a claim that comes before --min-iterations spends no attempt", async () => {
  const project = planned("A");
  expect((await runPlan(project, [WORK], "--min-iterations", "5")).code).toBe(0);
  expect(project.prompts.length).toBe(5);
});

test.each([
  ["a new branch", "true", []],
  ["a branch that exists", "git branch ralph/demo", []],
  ["--restart", "git switch -qc ralph/demo; sed -i s/false/true/ prd.json; git commit -qam done", ["--restart"]],
  ["an earlier plan's progress", "echo old > progress.txt; echo ralph/old > .last-branch", []],
  ["no commit yet", "rm -rf .git README.md; git init -q", []],
])("a start that is refused changes nothing: %s", async (_what, before, flags) => {
  const project = planned("A");
  project.sh(before);
  const state = () => project.sh("git status --porcelain -b; git for-each-ref; ls; cat *.*");
  const was = state();
  expect((await runPlan(project, [WORK], "--verify", "true", "--junit", "wrong.xml", flags)).code).toBe(2);
  expect(state()).toEqual(was);
  expect(await project.runs()).toEqual([]);
});

test("a resume that is refused changes nothing", async () => {
  const project = planned("A");
  await runPlan(project, ["true"], "--verify", "true", "--max-iterations", "1");
  project.sh("git switch -q main");
  expect((await project.ralph("resume", "--junit", "wrong.xml", "--new-baseline")).code).toBe(2);
  expect(project.sh("git branch --show-current")).toBe("main");
  expect(await project.status()).toMatchObject({ status: "max-iterations", max_iterations: 1 });
  project.agent(WORK);
  expect((await project.ralph("resume")).code).toBe(0);
});

test("--new-baseline holds in the worktrees too", async () => {
  const project = planned("A", { "test/old": "" });
  await runPlan(
    project,
    [`echo new > test/old; ${CLAIM}`],
    "--protect",
    "test/**",
    "--parallel=2",
    "--max-iterations=1",
  );
  expect((await project.ralph("resume", "--new-baseline")).code).toBe(0);
});

test("a plan named through a link works, and Finder's files neither stop it nor are committed", async () => {
  const project = planned("A");
  project.sh(`ln -s "$PWD" ../link; touch .DS_Store`);
  const work = `mkdir -p lib; touch lib/.DS_Store "$RALPH_ROOT/.ralph-worktrees/.DS_Store"; ${WORK}`;
  const { code, text } = await runPlan(project, [work], "--prd", project.path("../link/prd.json"), "--parallel", "2");
  expect(code, text).toBe(0);
  expect(text).not.toContain("DS_Store");
  expect(project.has(".ralph-worktrees"), text).toBe(false);
  expect(project.sh("git ls-files").split("\n")).toEqual(["A", "README.md", "prd.json", "progress.txt"]);
  expect(project.sh("git show HEAD:prd.json")).not.toContain('"passes": false');
});
