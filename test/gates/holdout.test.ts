import { expect, test } from "vitest";
import { CLAIM, Project, plan, story } from "../support/project.ts";
import { Session } from "../support/session.ts";

const HOLDOUT = ["--holdout", "echo >> $ASIDE/runs; echo SECRET-output; test -f general # SECRET"];

test("the agent learns only that it failed, and nothing in the project holds its command or output", async () => {
  const project = new Project();
  const spy = "tr '\\0' ' ' < /proc/$PPID/cmdline > seen; env >> seen; ps -o args= -p $(ps -o ppid= -p $PPID) >> seen";
  const agent = project.agent(`${spy}; ${CLAIM}`, "true", `touch general; ${CLAIM}`);
  const { code, stdout } = await project.ralph("run", "Go", agent, HOLDOUT, "--holdout", "true");
  expect(code).toBe(0);
  // The last two are the proof's, on the old code and the new.
  expect(project.read("../aside/runs").length).toBe(5);
  expect((await project.status()).proof).toBe("proved");
  expect(project.prompts[1]).toContain("hidden check: failed\nYou cannot see this check");
  expect(stdout).not.toContain("SECRET");
  expect(project.sh("grep -rl SECRET . $ASIDE; true")).toBe("");
});

test("five failures in a row end blocked, and resume still has it", async () => {
  const project = new Project();
  const { code, stdout } = await project.ralph("run", "Go", project.agent(`touch $N; ${CLAIM}`), HOLDOUT);
  const [, log] = /failed 5 times in a row. Its output is in (.*)/.exec(stdout);
  expect(code).toBe(3);
  expect(project.prompts.length).toBe(5);
  expect(project.sh(`cat '${log}'`)).toBe("SECRET-output");
  expect((await new Session(project).command("ralph-resume")).shown).toContain("a session cannot hide");
  expect((await project.ralph("resume")).code).toBe(3);
  expect(project.prompts.length).toBe(10);
  project.sh("rm -r $HOME/.local");
  expect((await project.ralph("resume")).stderr).toContain("ralph resume --holdout CMD");
});

test.each([
  ["no-such-program", "not found"],
  ["node ../hidden.js", "../hidden.js is not there"],
  ["pytest /no/such/tests", "/no/such/tests is not there"],
  ["npm run hidden", 'the script "hidden" is not there'],
])("%s cannot run, and is refused at the start", async (command, said) => {
  const project = new Project();
  const { code, stderr } = await project.ralph("run", "Go", project.agent(CLAIM), "--holdout", command);
  expect(code).toBe(2);
  expect(stderr).toContain(said);
  expect(await project.runs()).toEqual([]);
});

test("it comes only by flag", async () => {
  const project = new Project({ ".claude/ralph.yaml": "holdout: true\n" });
  expect((await project.ralph("run", "Go")).stderr).toContain("cannot set holdout");
});

test.each(["1", "2"])("in a plan it runs with the final checks (--parallel %s)", async (lanes) => {
  const project = new Project({ "prd.json": plan(story("A"), story("B")) });
  const agent = project.agent(`touch $STORY; test $STORY != FINAL-CHECKS || touch general; ${CLAIM}`);
  const { code } = await project.ralph("run", "--yolo", agent, HOLDOUT, "--parallel", lanes);
  expect(code).toBe(0);
  expect(project.prompts.map((prompt) => prompt.includes("hidden check: failed"))).toEqual([false, false, true]);
});
