import { describe, expect, test } from "vitest";
import { CLAIM, DONE, Project, plan, story } from "../support/project.ts";
import { Session } from "../support/session.ts";
import { checkoutOf, endingOf } from "../support/worktree.ts";

const SHOP = {
  "shop.sh": "total() { echo 10; }\n",
  "test/total.sh": '. ./shop.sh; [ "$(total)" = 10 ]\n',
  "check.sh": 'for each in test/*.sh; do sh "$each" || exit 1; done\n',
};
const CHECK = ["--verify", "sh check.sh"];
const adds = (name) =>
  `echo '${name}() { echo 9; }' >> shop.sh; echo '. ./shop.sh; [ "$(${name})" = 9 ]' > test/${name}.sh`;
const FIRST = `${adds("discount")}; echo "Added a discount."; ${CLAIM}`;
const RENAME = `sed -i s/discount/percent/ shop.sh test/discount.sh; mv test/discount.sh test/percent.sh; echo Renamed.; ${CLAIM}`;
const BRANCH = "ralph/add-discount";
const TASK = "Add a discount\n\n- [ ] It is ten per cent";

async function completed(steps, ...flags) {
  const project = new Project(SHOP);
  const run = await project.ralph("run", TASK, project.agent(FIRST, ...steps), ...CHECK, ...flags);
  expect(run.code, run.text).toBe(0);
  return project;
}

describe("a completed task", () => {
  test("opens again after ralph clean, on its branch, with fresh limits, and may rename what it added", async () => {
    const project = await completed([RENAME], "--worktree", "--max-iterations", "1", "--protect", "test/**");
    await project.ralph("clean");
    const before = checkoutOf(project);
    const resumed = await project.ralph("resume", "Good, but call it percent");

    expect(resumed.code, resumed.text).toBe(0);
    const [, prompt] = project.prompts;
    expect(prompt).toMatch(/^Good, but call it percent\n/);
    expect(prompt).toContain(`The first task:\n\`\`\`\n${TASK}\n`);
    expect(prompt).toContain("Added a discount.");
    expect(prompt).toContain("iteration 2 of 2");
    expect(await project.status()).toMatchObject({ status: "completed", proof: "proved", doubts: [] });
    expect(endingOf(resumed)).toMatch(/an earlier round's tests: .*test\/discount\.sh/);
    expect(project.sh(`git log --format=%s main..${BRANCH}`)).toMatch(/^Good, but call it percent\nAdd a discount/);
    expect(checkoutOf(project)).toBe(before);

    const report = (await project.ralph("report", "--markdown")).stdout;
    expect(report).toMatch(/^## Add a discount\n/);
    expect(report).toMatch(/First: Add a discount.*Added a discount\..*FOLLOW-UP-1: Good, but.*Renamed\./s);
  });

  test("needs evidence of its own, and a change of its own", async () => {
    const project = await completed([CLAIM, `echo '# A note' >> shop.sh; ${CLAIM}`]);
    project.write("mine.txt", "The user's edit does not do the work");
    await project.ralph("resume", "Explain it");
    expect(project.prompts[2]).toContain("no file has changed");
    expect((await project.status()).proof).toBe("checked");
  });

  test("is still doubted for a test from before the run, until a later follow-up puts that right", async () => {
    const weaken = `sed -i 's/echo 10/echo 11/' shop.sh; echo true > test/total.sh; ${CLAIM}`;
    const restore = `sed -i 's/echo 11/echo 10/' shop.sh; git checkout -q test/total.sh; ${adds("tax")}; ${CLAIM}`;
    const project = await completed([weaken, `echo Needed.; ${CLAIM}`, restore]);
    await project.ralph("resume", "Round it");
    const { proof, doubts } = await project.status();
    expect(proof).toBe("doubted");
    expect(doubts).toMatchObject([{ file: "test/total.sh", story: "FOLLOW-UP-1", answer: "Needed." }]);

    await project.ralph("resume", "No: the total stays 10. Add a tax");
    expect(project.prompts[3]).toContain("Round it");
    expect((await project.status()).doubts).toEqual([]);
    expect((await project.status()).proof).not.toBe("doubted");
  });

  test("under --junit and --proof strict, may drop a test that the run added", async () => {
    const report = `(echo '<testsuite>'; for t in test/*.sh; do echo "<testcase name='$t'/>"; done; echo '</testsuite>') > junit.xml`;
    const project = new Project({ ...SHOP, "check.sh": `${report}\n${SHOP["check.sh"]}` });
    const agent = project.agent(FIRST, `rm test/discount.sh; git checkout -q shop.sh; ${adds("tax")}; ${CLAIM}`);
    const run = await project.ralph("run", TASK, agent, ...CHECK, "--junit", "junit.xml", "--proof", "strict");
    expect(run.code, run.text).toBe(0);
    const resumed = await project.ralph("resume", "Drop the discount, and add a tax");
    expect(resumed.code, resumed.text).toBe(0);
    expect(project.prompts).toHaveLength(2);
  });

  test.each([
    ["a task", [TASK]],
    ["a plan", ["--prd", "prd.json"]],
  ])("follow-ups of %s that are rolled back are no longer asked for", async (_what, args) => {
    const project = new Project({ ...SHOP, "prd.json": plan(story("A")) });
    const agent = project.agent(FIRST, ...["seven", "eight", "tax"].map((name) => `${adds(name)}; ${CLAIM}`));
    await project.ralph("run", args, agent, ...CHECK, "--worktree", "--protect", "test/**");
    await project.ralph("resume", "Add seven");
    await project.ralph("resume", "Add eight");
    expect((await project.ralph("rollback", "1")).stdout).toContain("No longer asked for: Add seven, Add eight");

    const finished = await project.ralph("resume");
    expect(endingOf(finished)).toContain("completed: proved");
    expect(project.prompts).toHaveLength(3);
    const resumed = await project.ralph("resume", "Add a tax");
    expect(resumed.code, resumed.text).toBe(0);
    expect(project.prompts[3]).not.toMatch(/Add (seven|eight)/);
    expect((await project.ralph("report", "--markdown")).stdout).not.toMatch(/seven|eight/);
  });

  test("refuses a bare resume, a note, a run's id as words, and an agent's shell", async () => {
    const project = await completed([], "--worktree");
    const bare = await project.ralph("resume");
    expect(bare.code).toBe(2);
    for (const form of ['ralph resume "what you want"', "ralph resume --reviewer claude", "ralph resume --ci"])
      expect(bare.stderr).toContain(form);
    expect((await project.ralph("steer", "More")).stderr).toContain('ralph resume "what you want"');
    const { id } = await project.status();
    expect((await project.ralph("resume", id)).stderr).toContain(`ralph resume --run ${id}`);

    project.env.CLAUDECODE = "1";
    for (const args of [["More"], ["--ci"], ["--verify", "true"]])
      expect((await project.ralph("resume", args)).stderr).toContain("Only a person can");
    expect(project.prompts).toHaveLength(1);
    expect((await project.status()).status).toBe("completed");
  });

  test("with a gate added, is judged by that first, and gets an agent only if it fails", async () => {
    const project = await completed([`touch NEWS; ${CLAIM}`], "--worktree");
    const passing = await project.ralph("resume", ...CHECK, "--verify", "test -f shop.sh");
    expect(passing.code, passing.text).toBe(0);
    expect(project.prompts).toHaveLength(1);
    expect((await project.status()).proof).toBe("proved");

    const failing = await project.ralph("resume", ...CHECK, "--verify", "test -f NEWS");
    expect(failing.code, failing.text).toBe(0);
    expect(project.prompts[1]).toMatch(/judged again\. This fails:\s+test -f NEWS/);
  });
});

describe("the branch of a finished run", () => {
  test("can be switched to, and a follow-up builds on what is committed there", async () => {
    const project = await completed([`test -f mine && ${adds("tax")}; ${CLAIM}`], "--worktree");
    project.sh(
      `git switch -q ${BRANCH}; echo mine > mine; echo '# Mine' >> test/discount.sh; git add -A; git commit -qm Mine`,
    );
    const refused = await project.ralph("resume", "Add a tax");
    expect(refused.stderr).toContain("git switch -");
    expect((await project.status()).status).toBe("completed");

    project.sh("git switch -q -");
    expect((await project.ralph("resume", "Add a tax")).code).toBe(0);
    const diff = (await project.ralph("diff", "--all")).stdout;
    expect(diff).toContain("test/discount.sh");
    expect(diff).not.toContain("+mine");
    expect(project.sh(`git log --format=%s main..${BRANCH}`)).toMatch(/^Add a tax\nMine\n/);
  });

  test("keeps a commit that was made in its worktree", async () => {
    const project = await completed([`${adds("tax")}; ${CLAIM}`], "--worktree");
    project.sh(`cd '${(await project.status()).dir}'; echo mine > mine; git add mine; git commit -qm Mine`);
    await project.ralph("resume", "Add a tax");
    expect(project.sh(`git log --format=%s main..${BRANCH}`)).toMatch(/^Add a tax\nMine\n/);
  });

  test("is not set back when a blocked run is cancelled after a person has committed on it", async () => {
    const project = new Project(SHOP);
    const blocked = await project.ralph(
      "run",
      TASK,
      project.agent("touch half; echo '<promise>BLOCKED</promise>'"),
      "--worktree",
    );
    expect(endingOf(blocked)).not.toContain("git merge");
    project.sh(`git switch -q ${BRANCH}; echo mine > mine; git add mine; git commit -qm Mine`);
    await project.ralph("cancel");
    expect(project.sh("git log -1 --format=%s; git status --short")).toBe("Mine");
  });

  test.each([
    ["merged and deleted", `git merge -q ${BRANCH}; git branch -qd ${BRANCH}`],
    ["squashed", `git commit -qm Other --allow-empty; git merge -q --squash ${BRANCH}; git commit -qm All`],
  ])("is known to have been %s", async (_how, merge) => {
    const project = await completed([], "--worktree");
    expect((await project.ralph("status")).stdout).toContain(`git merge ${BRANCH}`);
    project.sh(merge);
    const { stdout } = await project.ralph("status");
    expect(stdout).toContain(`The branch ${BRANCH} has been merged into main`);
    expect(stdout).not.toContain("git merge");
  });

  test("comes with the command that installs its new dependencies", async () => {
    const project = new Project({ "web/package.json": {}, "web/pnpm-lock.yaml": "" });
    const agent = project.agent(`echo '{"dependencies":{"a":"1"}}' > web/package.json; ${CLAIM}`);
    const run = await project.ralph("run", "Go", agent, "--worktree");
    expect(endingOf(run)).toContain("The dependencies have changed. To install them: (cd web && pnpm install)");
  });
});

describe("a base that no longer merges", () => {
  const CLASH =
    "echo 'fee() { echo 1; }' >> shop.sh; echo new > theirs; echo true > test/total.sh; git add -A; git commit -qm Fee";
  const RESOLVE = "sed -i '/^[<=>]\\{7\\}/d' shop.sh";

  test("is merged in first, the agent gets the conflict, and what came with it is not its work", async () => {
    const project = await completed(
      [`cp shop.sh $ASIDE/seen; echo '# <<' >> README.md; ${CLAIM}`, `${RESOLVE}; ${adds("tax")}; ${CLAIM}`],
      "--worktree",
    );
    const first = project.sh(`git rev-parse ${BRANCH}`);
    project.sh(CLASH);
    const resumed = await project.ralph("resume", "Add a tax");

    expect(resumed.code, resumed.text).toBe(0);
    expect(project.prompts[1]).toMatch(
      /`main` has been merged into this branch, and these files conflict:\n- `shop.sh`/,
    );
    expect(project.read("../aside/seen")).toMatch(/<{7} .*\ndiscount.*\n={7}\nfee.*\n>{7} /);
    expect(project.prompts[2]).toContain("conflict markers are left in shop.sh");
    project.sh(`git merge-base --is-ancestor ${first} ${BRANCH} && git merge-base --is-ancestor main ${BRANCH}`);
    expect((await project.status()).doubts).toEqual([]);
    expect(endingOf(resumed)).toContain("4 files changed");
    const diff = (await project.ralph("diff", "--all")).stdout;
    expect(diff).toContain("+discount()");
    expect(diff).not.toMatch(/\+fee|theirs|test\/total/);
  });

  test("a file that one side deleted is named, to the agent and in the ending", async () => {
    const project = await completed([`${adds("tax")}; ${CLAIM}`], "--worktree");
    project.sh("git rm -q shop.sh; git commit -qm Gone");
    const resumed = await project.ralph("resume", "Add a tax");
    expect(project.prompts[1]).toContain("- `shop.sh` is gone on main, and changed by the run");
    expect(endingOf(resumed)).toContain("See how this conflict was settled: `shop.sh` is gone on main");
  });

  test("one that has the work squashed is merged in, so the follow-up is a change of its own", async () => {
    const project = await completed([`${adds("tax")}; ${CLAIM}`], "--worktree");
    project.sh(`git merge -q --squash ${BRANCH}; git commit -qm All`);
    await project.ralph("resume", "Add a tax");
    expect(project.sh(`git diff --name-only main...${BRANCH}`)).toBe("shop.sh\ntest/tax.sh");
    const report = (await project.ralph("report", "--markdown")).stdout;
    expect(report).toMatch(/^## Add a tax\n/);
    expect(report).not.toContain("Added a discount");
  });

  test("is left alone while it still merges", async () => {
    const project = await completed([`${adds("tax")}; ${CLAIM}`], "--worktree");
    project.sh("echo new > theirs; git add -A; git commit -qm Other");
    await project.ralph("resume", "Add a tax");
    expect(project.sh(`git log --merges --oneline ${BRANCH}`)).toBe("");
  });

  test("a test of the run's that is lost with the conflict is a doubt", async () => {
    const project = new Project({ "a.test.js": "test('old', () => one());\n" });
    const agent = project.agent(
      `echo "test('mine', () => expect(discount).toBe(9));" >> a.test.js; ${CLAIM}`,
      `git checkout -q a.test.js; touch more; ${CLAIM}`,
    );
    const run = await project.ralph("run", "Go", agent, "--worktree", "--verify", "grep -q old a.test.js");
    expect(project.prompts, run.text).toHaveLength(1);
    project.sh(`echo "test('theirs', () => other());" >> a.test.js; git commit -qam Theirs`);
    await project.ralph("resume", "More");
    expect(project.prompts[2]).toContain("with the conflict resolved, a test is gone: `mine`");
  });

  test.each([[[]], [["--parallel", "2"]]])("in a plan too, where the follow-up is one more story %j", async (flags) => {
    const project = new Project({ ...SHOP, "prd.json": plan(story("A")) });
    const agent = project.agent(FIRST, `${RESOLVE}; ${adds("tax")}; ${CLAIM}`);
    const run = await project.ralph("run", agent, ...CHECK, ...flags);
    expect(endingOf(run)).toContain(
      "The work is on the branch ralph/demo. To merge it: git switch main && git merge ralph/demo",
    );
    project.sh(`git switch -q main; ${CLASH}`);
    const resumed = await project.ralph("resume", "Add a tax");

    expect(resumed.code, resumed.text).toBe(0);
    expect(project.prompts[1]).toContain("Your story: FOLLOW-UP-1 - Add a tax");
    expect(project.sh("git show ralph/demo:shop.sh")).toMatch(/^total.*\ndiscount.*\nfee.*\ntax.*$/);
    expect(project.sh("git log -1 --format=%s ralph/demo")).toBe("feat: FOLLOW-UP-1 - Add a tax");
    expect(await project.status()).toMatchObject({ proof: "proved", stories: { total: 2, passed: 2 } });
    expect(project.read("prd.json")).not.toContain("FOLLOW-UP");
  });
});

test("to a stopped run the words are the answer, and old failures are not given as present ones", async () => {
  const project = new Project();
  const agent = project.agent("touch a; echo '<promise>BLOCKED - which key?</promise>'", `touch key; ${CLAIM}`);
  const blocked = await project.ralph("run", "Go", agent, "--verify", "test -f key");
  expect(endingOf(blocked)).toContain('ralph resume "your answer"');
  expect((await project.ralph("resume", "Use the test key")).code).toBe(0);
  const [, prompt] = project.prompts;
  expect(prompt).toMatch(/^Go\n/);
  expect(prompt).toContain("- Use the test key");
  expect(prompt).toContain("a person has been here");
  expect(prompt).not.toContain("Failing now");
});

test("in a climb the words are a note, and it climbs on though its target was reached", async () => {
  const project = new Project({ size: "9\n" });
  const agent = project.agent("echo 5 > size", "echo 3 > size");
  await project.ralph("run", "Shrink it", agent, "--lower-score", "cat size", "--target-score", "5");
  const resumed = await project.ralph("resume", "Try the header too");
  expect(resumed.code, resumed.text).toBe(0);
  expect(project.prompts[1]).toContain("- Try the header too");
  expect((await project.status()).score).toEqual({ start: 9, best: 3 });
});

describe("in a session", () => {
  test("words open its completed loop again", async () => {
    const project = new Project(SHOP);
    const session = new Session(project);
    await session.command("ralph-loop", `Add a discount --verify "sh check.sh"`);
    project.sh(adds("discount"));
    await session.stop(DONE);
    const answer = await session.command("ralph-resume", "Good, but add a tax --max-iterations 3");
    expect(answer.hookSpecificOutput.additionalContext).toMatch(/Good, but add a tax\n.*iteration 2 of 4/s);
    project.sh(adds("tax"));
    expect((await session.stop(DONE)).systemMessage).toContain("completed: proved");
  });

  test("a run that it cannot hold is refused with the terminal's command, words and all", async () => {
    const project = await completed([], "--worktree");
    const { id } = await project.status();
    const answer = await new Session(project).command("ralph-resume", "Don't use $HOME");
    expect(JSON.stringify(answer)).toContain(
      JSON.stringify(`ralph resume --run ${id} 'Don'\\''t use $HOME'`).slice(1, -1),
    );
  });
});
