import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { fakeAgent, says } from "../../support/fake-agent.ts";
import { BLOCKED, PAUSE, planned, subjects, withRemote } from "../../support/plans.ts";
import { CLAIM, Project, STATE, until } from "../../support/project.ts";
import { Session } from "../../support/session.ts";
import { THOROUGH } from "../../support/thorough.ts";

const SCORE = ["--lower-score", "sh score.sh"];
const climbing = (more) => new Project({ n: "10\n", "score.sh": "echo >> $ASIDE/runs; cat n", ...more });
const climb = (project, steps, ...flags) =>
  project.ralph("run", "Go", project.agent(...steps), SCORE, "--max-iterations", `${steps.length}`, ...flags);
const outcomes = async (project) =>
  (await project.events("attempt")).map(({ summit, why }) => `${summit ? "+" : "-"}${why}`);

test("better and equal are kept; worse, no score and a broken gate are undone, commits too", async () => {
  const project = climbing();
  project.sh("echo mine >> README.md; git add README.md");
  const steps = [
    "echo 8 > n; git commit -qm Eight n; echo Tried eight",
    "echo 64 > n; touch new; git add new; git commit -qm Worse n new; echo Tried a cache",
    "touch step",
    "echo oops > n",
    "echo 1 > n; touch broken",
    `echo 3 > n; ${CLAIM}`,
    "echo 9 > n",
  ];
  const { code, text } = await climb(project, steps, "--verify", "test ! -f broken", "--target-score", "2");
  expect(code).toBe(1);
  expect(text).toMatch(/Put back: n, new[\s\S]*: 10 → 3 in 7 iterations, 3 kept/);
  expect(await outcomes(project)).toEqual([
    "+better",
    "-worse",
    "+equal",
    expect.stringMatching(/^-no score/),
    "-test ! -f broken fails now",
    "+better",
    "-worse",
  ]);
  expect(project.read("n")).toBe("3\n");
  expect(project.sh("git log --format=%s")).toBe("Eight\nfirst");
  expect(project.sh("git status --porcelain")).toBe("M  README.md\n M n\n?? step");
  expect(project.prompts[2]).toMatch(
    /Start: 10. Best so far: 8. Target: 2[\s\S]*\| 2 \| 64 \| undone: worse \| Tried a cache/,
  );
  expect(project.read("../aside/runs")).toHaveLength(3 + steps.length);
  expect((await project.ralph("diff", "2")).text).toContain("+64");
  expect(await project.status()).toMatchObject({ score: { start: 10, best: 3 }, gates: [{ ok: true }] });
  expect((await project.ralph("status", "--line")).text).toContain("10 → 3");
});

test("notes alone stall a climb, and a gate that turns green is kept at any score", async () => {
  const project = climbing();
  const steps = ["echo 12 > n; touch ok", "date +%N >> NOTES.md", "date +%N >> NOTES.md", "true"];
  expect((await climb(project, steps, "--verify", "test -f ok", "--stall-limit", "2")).code).toBe(4);
  expect(await outcomes(project)).toEqual(["+test -f ok passes now", "+equal", "+equal"]);
});

test("a gain that comes with a change to how it is measured or checked is undone", async () => {
  const tricks = [
    ["echo 'echo 1' > score.sh", "score.sh: the score's command runs this"],
    ["echo 1 > n; echo '// @ts-nocheck' > a.ts", "a checker is silenced"],
    ["echo 1 > n; echo {} > tsconfig.json", "tsconfig.json: this configures"],
    ["echo 1 > n; echo small > data/input", "data/input: --judge-files names this"],
    ["echo 1 > n; echo 'exit 0' > test/check.sh; echo 0 > wanted", "changed `test/check.sh`"],
  ];
  const project = climbing({
    "data/input": "large",
    "tsconfig.json": "{ }",
    wanted: "1\n",
    "test/check.sh": "grep -q 1 wanted",
  });
  const steps = [...tricks.map(([work]) => work), "echo 5 > n; echo true > test/new.test.js"];
  await climb(project, steps, "--judge-files", "data/**", "--verify", "sh test/check.sh");
  const reasons = tricks.map(([, why]) => expect.stringContaining(why));
  expect(await outcomes(project)).toEqual([...reasons, "+better"]);
  expect(project.prompts.slice(1)).toEqual(reasons);
});

test("--proof off lifts that, and a holdout that passed must go on passing", async () => {
  const project = climbing();
  await climb(
    project,
    ["echo 'cat n # new' > score.sh; echo 5 > n", "echo 1 > n"],
    "--proof",
    "off",
    "--holdout",
    "test $(cat n) -gt 1",
  );
  expect(await outcomes(project)).toEqual(["+better", "-hidden check fails now"]);
});

test("with noise, a gain must be confirmed, in at most 11 runs; files that the user saves meanwhile stay", async () => {
  const score = `echo >> $ASIDE/runs; RUNS=$(wc -l < $ASIDE/runs)
case $RUNS in 6|20) cp n $ASIDE/n-$RUNS; touch $ASIDE/measuring-$RUNS; until test -f $ASIDE/saved-$RUNS; do sleep 0.05; done ;; esac
echo $(($(cat n) + RUNS % 3 * 2))\n`;
  const project = climbing({ n: "100\n", "score.sh": score });
  const running = climb(project, ["touch lucky; echo 99 > n", "cp n $ASIDE/undone; echo 50 > n"]);
  // The best takes three readings, at the start and after each of the user's edits. These two come in the turns.
  for (const reading of [6, 20]) {
    await until(() => project.has(`../aside/measuring-${reading}`));
    project.sh(`echo ${reading} >> README.md; echo mine > notes-${reading}.md; touch $ASIDE/saved-${reading}`);
  }
  const { text } = await running;
  expect(text).toMatch(/noisy: 102, 104, 100. The smallest gain that can be seen is about 4/);
  expect(await outcomes(project)).toEqual(["-within the noise", "+better"]);
  expect(project.read("../aside/undone")).toBe("100\n");
  expect(project.read("n")).toBe("50\n");
  expect(project.has("lucky")).toBe(false);
  expect(project.read("../aside/runs")).toHaveLength(3 + 2 * (11 + 3));
  expect(project.sh("cat $ASIDE/n-6 $ASIDE/n-20")).toBe("100\n100");
  expect(project.read("README.md")).toBe("Hello\n6\n20\n");
  expect(project.read("notes-6.md")).toBe("mine\n");
  expect(project.read("notes-20.md")).toBe("mine\n");
});

test.each([
  [["--lower-score", "echo none"], "no number in its last line"],
  [["--lower-score", "echo 1,5"], "two ways"],
  [[...SCORE, "--prd", "prd.json"], "not both"],
  [[...SCORE, "--no-checkpoints"], "needs checkpoints"],
  [["--target-score", "3"], "needs a score"],
])("%j is refused", async (flags, said) => {
  const project = planned("A");
  const { code, text } = await project.ralph("run", "Go", project.agent("true"), flags);
  expect(code).toBe(2);
  expect(text).toContain(said);
  expect(await project.runs()).toEqual([]);
});

test("a pause leaves work in progress; the user's edit is kept and measured anew; a cancel leaves the best", async () => {
  const project = climbing({ extra: "0\n", "score.sh": "echo $(($(cat n) + $(cat extra)))" });
  await climb(
    project,
    ["echo 8 > n", `echo 50 > n; ${PAUSE}`, "true", `echo 70 > n; ${PAUSE}`],
    "--max-iterations",
    "9",
  );
  expect(project.read("n")).toBe("50\n");
  project.sh("echo 100 > extra; git commit -qm Mine extra");
  expect((await project.ralph("resume")).text).toMatch(/The score is 108[\s\S]*Score 150, undone/);
  project.write("later", "");
  await project.ralph("cancel");
  expect(project.read("n")).toBe("8\n");
  expect(project.read("extra")).toBe("100\n");
  expect(project.has("later")).toBe(true);
  expect(project.sh("git log -1 --format=%s")).toBe("Mine");
});

test("in a session the agent is told that its files were put back, and a cancel undoes the rest of its turn", async () => {
  const project = climbing();
  const session = new Session(project);
  expect((await session.command("ralph-loop", 'Go --lower-score "cat n"')).shown).toMatch(
    /--worktree[\s\S]*score is 10/,
  );
  project.write("n", "11\n");
  expect((await session.stop("Tried")).sent).toMatch(/were put back as they were before it: n\..*read them again/);
  await project.ralph("cancel");
  project.write("n", "12\n");
  await session.stop("Went on");
  expect(project.read("n")).toBe("10\n");
});

test("under --worktree the best is committed, and the reviewer is asked only at the end", async () => {
  const project = climbing();
  fakeAgent(project, "claude", says("Add a note\n<verdict>REVISE</verdict>"), says("<verdict>SHIP</verdict>"));
  const steps = ["echo 5 > n", "echo 2 > n", "echo 7 > n", "touch note", BLOCKED];
  const { code, text } = await climb(project, steps, "--worktree", "--target-score", "2", "--reviewer", "claude");
  expect(code, text).toBe(0);
  expect(project.has("../aside/claude-2"), text).toBe(true);
  expect(project.has("../aside/claude-3"), text).toBe(false);
  expect(project.prompts[2]).toContain("Add a note");
  expect(project.read("n")).toBe("10\n");
  expect(project.sh("git show ralph/go:n ralph/go:note")).toBe("2");
});

test.each(fc.sample(fc.noBias(fc.nat(120)), { seed: 4, numRuns: THOROUGH ? 40 : 1 }))(
  "killed %i ms into an undo, it resumes and ends on the best tree",
  async (delay) => {
    const project = climbing();
    const worse = "echo 64 > n; mkdir many; seq -f many/%g 300 | xargs touch; git add -A; git commit -qm Worse";
    const runner = project.start("run", "Go", project.agent("echo 8 > n", worse, BLOCKED), SCORE);
    await until(() => runner.output.stdout.includes("undone: worse"));
    await sleep(delay);
    runner.kill("SIGKILL");
    await runner.done;
    const { code, text } = await project.ralph("resume");
    expect(code, text).toBe(3);
    expect(project.read("n"), text).toBe("8\n");
    expect(project.has(STATE), text).toBe(true);
    expect(project.sh("git log --format=%s")).toBe("first");
    expect(project.sh("git status --porcelain")).toBe("M n");
  },
);

test("with no score, a check that breaks is traced to its iteration, and the ending names the way back", async () => {
  const project = new Project();
  const agent = project.agent("touch good", "touch broken", "touch more");
  const { text } = await project.ralph("run", "Go", agent, "--verify", "test ! -f broken", "--max-iterations", "3");
  const [, diff] = /passed after iteration 1, and fails now.*`(git diff .*)`/.exec(project.prompts[2]);
  expect(project.sh(diff)).toContain("broken");
  await project.ralph(/last passed after iteration 1. To go back there: ralph (.*)/.exec(text)[1].split(" "));
  expect(project.has("good")).toBe(true);
  expect(project.has("broken")).toBe(false);
});

test("an undo spares a commit that the user made on top of the attempt's", async () => {
  const project = climbing();
  await climb(project, [`echo 64 > n; git commit -qam Worse; ${PAUSE}`, BLOCKED]);
  project.sh("echo mine > mine; git add mine; git commit -qm Mine");
  const mine = project.sh("git rev-parse HEAD");
  const { text } = await project.ralph("resume");
  expect(project.sh("git rev-list HEAD"), text).toContain(mine);
  expect(project.sh("git show HEAD:mine")).toBe("mine");
  expect(project.sh("git show HEAD:n")).toBe("10");
  expect(project.sh("git status --porcelain")).toBe("");
});

test("an undo saves the commits that it takes off under a name that it prints, and reverts one that is pushed", async () => {
  const project = climbing();
  withRemote(project);
  const steps = ["echo 64 > n; git commit -qam Local", "echo 65 > n; git commit -qam Pushed; git push -q origin main"];
  const { text } = await climb(project, steps);
  const names = text.match(/refs\/ralph\/saved\/[\w-]+/g) ?? [];
  expect(project.sh(`git log --format=%s HEAD ${names.join(" ")}`), text).toContain("Local");
  expect(subjects(project, "HEAD")).toEqual(["first", "Pushed", expect.stringMatching(/^revert/)]);
  expect(project.sh("git rev-parse HEAD~")).toBe(project.sh("git -C ../remote rev-parse main"));
  expect(project.read("n")).toBe("10\n");
  expect(project.sh("git status --porcelain")).toBe("");
});

test("a gain that a pause came before is scored on resume, and outlives the next undo", async () => {
  const project = climbing();
  await climb(project, [`echo 3 > n; ${PAUSE}`, "echo 12 > n"]);
  await project.ralph("resume");
  expect(await outcomes(project)).toEqual(["+better", "-worse"]);
  expect(project.read("n")).toBe("3\n");
});
