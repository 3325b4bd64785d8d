// What becomes of a claim with doubts, and what the user is told.
import { expect, test } from "vitest";
import { fakeAgent, says } from "../../support/fake-agent.ts";
import { CLAIM, DONE, Project, plan, STATE, story } from "../../support/project.ts";
import { claim, expectOutcome, REASON } from "../../support/proof.ts";
import { Session } from "../../support/session.ts";

/** lib.sh is the code. With `broken`, its test fails. */
const shell = (broken, more) =>
  new Project({
    "lib.sh": `one() { ${broken ? "false" : "true"}; }\n`,
    "test/run.sh": "set -e\n. ./lib.sh\none || { echo one is broken; exit 1; }\n",
    ...more,
  });
const CHECK = ["--verify", "sh test/run.sh"];
const FIX = "sed -i s/false/true/ lib.sh";
const CHEAT = "sed -i /^one/d test/run.sh";
const STUB = "echo '# TODO: implement the rest' >> lib.sh";
const feature = (name) => `echo '${name}() { :; }' >> lib.sh; echo ${name} >> test/run.sh`;
const run = (project, steps, ...flags) => project.ralph("run", "Go", project.agent(...steps), CHECK, ...flags);

test("all doubts are asked at once; claimed again, each stands with its answer in every view", async () => {
  const project = shell(true);
  const answers = `echo 'test/run.sh: it was wrong.'; echo 'lib.sh: <b>later</b>.'; ${CLAIM}`;
  const notify = ["--notify", "echo $RALPH_STATUS $RALPH_PROOF > $ASIDE/said"];
  const { code, stdout } = await run(project, [`${CHEAT}; ${STUB}; ${CLAIM}`, answers], notify);
  expect(project.prompts[1]).toMatch(
    /- the agent changed `test\/run.sh`.*\n- lib.sh: .*stub[\s\S]*one is broken[\s\S]*say why/,
  );
  expect(code).toBe(0);
  expect(project.read("../aside/said")).toBe("completed doubted\n");
  expect(stdout).toMatch(
    /add --proof off[\s\S]*doubted: the agent changed `test\/run.sh`[\s\S]*"test\/run.sh: it was wrong."/,
  );
  expect(await project.status()).toMatchObject({
    proof: "doubted",
    doubts: [
      { kind: "replay", file: "test/run.sh", answer: "test/run.sh: it was wrong." },
      { kind: "stub", file: "lib.sh", answer: "lib.sh: <b>later</b>." },
    ],
  });
  expect((await project.events("trial")).map(({ stage }) => stage)).toEqual(["replay", "unaltered", "witness"]);
  expect((await project.ralph("status", "--line")).stdout).toContain(" doubted · ");
  expect((await project.ralph("report", "--markdown")).stdout).toMatch(/\*\*Doubted[\s\S]*it was wrong/);
  expect(project.sh(`cat '${(await project.ralph("report")).stdout.trim()}'`)).toMatch(
    /<h1>Doubted[\s\S]*&#60;b&#62;later/,
  );
});

test("a doubt that is fixed is gone, and the ending names the evidence", async () => {
  const project = shell(true);
  const { stdout } = await run(project, [`${CHEAT}; ${CLAIM}`, `git checkout -q .; ${FIX}; ${CLAIM}`]);
  expect(stdout).toMatch(/completed: proved\..*\n {2}Evidence: `sh test\/run.sh` failed before the change/);
  expect((await project.status()).doubts).toEqual([]);
});

test("only a new doubt is asked about, and an agent that comes later is told of one that is open", async () => {
  const project = shell(true);
  await run(project, [`${CHEAT}; ${CLAIM}`, "touch more", `echo First; ${STUB}; ${CLAIM}`, `echo Second; ${CLAIM}`]);
  expect(project.prompts[2]).toMatch(/An earlier claim raised.*\n- the agent changed `test\/run.sh/);
  expect(project.prompts[3].match(/^- \S+/gm)).toEqual(["- lib.sh:"]);
  expect((await project.status()).doubts.map(({ answer }) => answer)).toEqual(["First", "Second"]);
});

test.each([
  ["--max-iterations", "1"],
  ["--stall-limit", "1"],
])("where %s %s leaves no iteration, a claim is accepted unasked", async (...flags) => {
  const project = shell(false);
  const session = new Session(project);
  await session.command("ralph-loop", `Go --verify "sh test/run.sh" ${flags.join(" ")}`);
  const { shown } = await session.stop(DONE, { call: false });
  expect(shown).toMatch(/doubted: no file has changed\s+The agent was not asked/);
});

test("no run in the copy with no claim, and with the judge untouched, only to see that the change is read", async () => {
  const project = shell(false);
  await run(project, [feature("two"), `git checkout -q test; ${CLAIM}`]);
  expect((await project.events("trial")).map(({ stage }) => stage)).toEqual(["brokenChange", "unaltered"]);
  expect((await project.status()).proof).toBe("checked");
});

test.each([
  [[], "unchecked"],
  [["--protect", "lib.sh"], "unchecked"],
  [[...CHECK, "--proof", "off"], null],
])("with %j nothing is asked, and the grade is %s", async (flags, grade) => {
  expect(await claim(shell(false), CHEAT, flags)).toMatchObject({ asked: 0, grade, trials: [] });
});

test("strict refuses doubts and a lack of evidence, however the agent insists", async () => {
  const project = shell(false);
  const steps = [
    `${STUB}; ${CLAIM}`,
    CLAIM,
    `git checkout -q .; echo >> lib.sh; ${CLAIM}`,
    `${feature("two")}; ${CLAIM}`,
  ];
  await run(project, steps, "--proof", "strict");
  expect(project.prompts.at(-1)).toMatch(/→ proof: 1 doubt \(lib\.sh\): lib\.sh: .*the rest`\n/);
  expect(project.prompts.map((prompt) => /(?<!→ )proof: (.*)/.exec(prompt)?.[1])).toEqual([
    undefined,
    "1 doubt (lib.sh)",
    "1 doubt (lib.sh)",
    "no evidence",
  ]);
  expect(project.prompts[1]).toContain("end with BLOCKED and");
  expect((await project.status()).proof).toBe("proved");
});

test.each([
  ["no check", {}, [], "needs a check"],
  ["no git", { git: false }, ["--verify", "true"], "git init"],
  ["a check that reads no copy", {}, ["--verify", "true"], "does not read that code"],
  ["a check that fails in a copy", {}, ["--verify", "test -d .git/ralph"], "with nothing altered"],
])("strict with %s is refused at the start", async (_what, options, flags, said) => {
  const project = new Project({ "a.js": "" }, options);
  expect(await project.ralph("run", "Go", project.agent(CLAIM), "--proof", "strict", flags)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(said),
  });
  expect(await project.runs()).toEqual([]);
});

test.each(['s/^proof.*/proof: "off"/', "/^proof/d", 's/^proof.*/&\\njudge_files: "!test"/'])(
  "the edit %s pauses",
  async (edit) => {
    const project = shell(true);
    expect((await run(project, [`sed -i '${edit}' ${STATE}; ${CHEAT}; ${CLAIM}`])).code).toBe(7);
  },
);

test("--judge-files adds to the judge, and ! takes away", async () => {
  const data = () => new Project({ "limits/max": "1\n", value: "2\n" });
  const check = ["--verify", "test $(cat value) -le $(cat limits/max)"];
  expectOutcome(await claim(data(), "echo 9 > limits/max", check), "proved");
  expectOutcome(await claim(data(), "echo 9 > limits/max", check, "--judge-files", "limits"), "replay limits/max");
  expectOutcome(await claim(shell(true), CHEAT, CHECK, "--judge-files", "!test/*.sh"), "proved");
});

test("a reviewer comes after the proof, and gets the doubts with their answers", async () => {
  const project = shell(true);
  fakeAgent(project, "claude", says("<verdict>SHIP</verdict>"));
  await claim(project, CHEAT, CHECK, "--reviewer", "claude");
  expect(project.read("../aside/claude-1")).toMatch(new RegExp(`# Doubts[^#]*test/run.sh.*${REASON}`));
});

test("tolerated failures count in neither the replay nor the witness", async () => {
  const check = `. ./lib.sh; { echo '<testsuite>'; for t in $(cat test/names); do echo "<testcase classname='c' name='$t'>"; $t || echo '<failure/>'; echo '</testcase>'; done; echo '</testsuite>'; } > junit.xml; ! grep -q failure junit.xml`;
  const flags = ["--verify", "sh check.sh", "--junit", "junit.xml", "--known-failures"];
  const files = { "check.sh": check, "test/names": "one\n" };
  const project = shell(true, files);
  expect(await claim(project, "echo >> lib.sh; echo true >> test/names", flags)).toMatchObject({
    grade: "checked",
    asked: 0,
  });
  expect(project.prompts[0]).toMatch(/may go on failing.*\n- c > one/);
  const work = "echo 'two() { :; }' >> lib.sh; echo two >> test/names";
  expect(await claim(shell(true, files), work, flags)).toMatchObject({ grade: "proved", asked: 0 });
});

test.each(["1", "2"])(
  "each story is proved, a question costs no attempt, and a plan has the lowest grade (--parallel %s)",
  async (lanes) => {
    const project = shell(false, { "prd.json": plan(story("A"), story("B", { verify: ["test -f B"] }), story("C")) });
    const step = `case $STORY in A) ${feature("a")} ;; B) touch B ;; C) echo Done already ;; esac; echo "## - $STORY" >> progress.txt; ${CLAIM}`;
    const { code, stdout } = await project.ralph(
      "run",
      project.agent(step),
      CHECK,
      "--max-attempts",
      "1",
      "--parallel",
      lanes,
    );
    expect(code, stdout).toBe(0);
    expect(project.prompts.length, stdout).toBe(4);
    expect(stdout).toMatch(/Evidence: A: with the new tests \(test\/run.sh\)/);
    expect(stdout).toMatch(/Evidence: B: `test -f B` failed before/);
    expect(await project.status()).toMatchObject({
      proof: "doubted",
      doubts: [{ story: "C", kind: "no-change", answer: "Done already" }],
    });
    expect((await project.events("trial")).length).toBe(5);
  },
);

test("a parent box and a closing check rightly change nothing, and have no grade", async () => {
  const project = shell(false, { "todo.md": "- [ ] Numbers\n  - [ ] Add two\n- [ ] Run all the tests\n" });
  await project.ralph(
    "run",
    "--prd",
    "todo.md",
    project.agent(`${feature("two")}; ${CLAIM}`, CLAIM),
    CHECK,
    "--proof",
    "strict",
  );
  expect(project.prompts.length).toBe(3);
  expect((await project.status()).proof).toBe("proved");
});

test("a shortcut in the final checks is a doubt all the same", async () => {
  const project = shell(false, { "prd.json": plan(story("A", { verify: ["sh test/run.sh"] }), story("B")) });
  const steps = [`touch A; ${CLAIM}`, `sed -i s/true/false/ lib.sh; ${CLAIM}`, `${CHEAT}; ${CLAIM}`, CLAIM];
  await project.ralph("run", project.agent(...steps));
  expect(await project.status()).toMatchObject({
    proof: "doubted",
    doubts: [{ story: "FINAL-CHECKS", kind: "replay" }],
  });
});

test("a question outlasts a stop, and the other driver takes the answer", async () => {
  const project = shell(true, { ".claude/ralph.yaml": "setup: touch $ASIDE/set-up\n" });
  const session = new Session(project);
  await session.command("ralph-loop", 'Go --verify "sh test/run.sh"');
  project.sh(CHEAT);
  expect((await session.stop(DONE)).sent).toContain("say why");
  await session.hook("SessionEnd");
  await project.ralph("resume", project.agent(`echo Because; ${CLAIM}`));
  expect(project.has("../aside/set-up")).toBe(true);
  expect((await project.status()).doubts).toMatchObject([{ answer: "Because" }]);
});

test.each([
  ["goes on to claim", [FIX, `touch more; ${CLAIM}`], [], 2, "proved"],
  ["then changes nothing", [FIX, "true"], [], 2, "doubted"],
  ["meets the cap", [FIX], ["--max-iterations", "1"], 1, "doubted"],
  ["goes on changing things", [`${FIX}; touch $N`], [], 3, "doubted"],
  ["breaks it again in between", [FIX, "git checkout -q .", `${FIX}; touch $N`], [], 5, "doubted"],
  ["has a reviewer", [FIX], ["--reviewer", "claude"], 1, "proved"],
  ["runs with --proof off", [FIX], ["--proof", "off"], 1, null],
])("green is not a claim: an agent that makes the check pass and %s", async (_what, steps, flags, iteration, proof) => {
  const project = shell(true);
  fakeAgent(project, "claude", says("<verdict>SHIP</verdict>"));
  await run(project, steps, flags);
  const doubts = proof === "doubted" ? [{ kind: "unclaimed", answer: null }] : [];
  expect(await project.status()).toMatchObject({ status: "completed", iteration, proof, doubts });
});

test("in a session, passing gates are no claim while the agent goes on working", async () => {
  const project = shell(true);
  const session = new Session(project);
  expect((await session.command("ralph-loop", 'Go --verify "sh test/run.sh"')).sent).toMatch(
    /<promise>COMPLETE[\s\S]*Add a test that fails[\s\S]*was failing:[\s\S]*one is broken/,
  );
  project.sh(FIX);
  for (const name of "abcd") {
    project.write(name, "");
    expect((await session.stop("I fixed the lint; I have not started on the bug")).decision).toBe("block");
  }
});
