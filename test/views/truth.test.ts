// Every view says what is so now, however the run stopped.
import { expect, test } from "vitest";
import { fakeAgent, says } from "../support/fake-agent.ts";
import { planned, runPlan } from "../support/plans.ts";
import { CLAIM, DONE, Project, until } from "../support/project.ts";
import { Session } from "../support/session.ts";

const shown = async (project, ...args) => (await project.ralph(args)).text;
const markdown = (project) => shown(project, "report", "--markdown");

async function page(project) {
  await project.ralph("report", "--out", "../aside/report.html");
  return project.read("../aside/report.html");
}

test("an iteration with no checkpoint shows its files and its time, live and after a kill", async () => {
  const project = new Project({ gone: "old\n" });
  const agent = project.agent("rm gone; sleep 2; touch $ASIDE/slept; sleep 60");
  const runner = project.start("run", "Go", agent, "--verify", "true");
  await until(() => project.has("../aside/slept"));
  expect(await shown(project, "diff")).toContain("-old");
  expect(await markdown(project)).toContain("`gone` +0 −1 (deleted)");

  runner.kill("SIGKILL");
  await runner.done;
  const killed = await project.status();
  expect(killed.status).toBe("paused");
  expect(killed.elapsed_ms).toBeGreaterThan(2000);
  expect(await shown(project, "status")).toMatch(/interrupted: [\s\S]*✓ true: passed, before iteration 1/);
  expect(await shown(project, "log")).toMatch(/Interrupted: its runner is gone\n$/);
  expect(await shown(project, "diff", "--all")).toContain("-old");

  project.sh("touch -d tomorrow README.md; echo mine > notes; touch -d tomorrow notes");
  const later = await shown(project, "diff", "--all");
  expect(later).toContain("leaves out what has changed since its last sign of life");
  expect(later).not.toContain("mine");
  await project.ralph("cancel");
  expect((await project.status()).elapsed_ms).toBe(killed.elapsed_ms);
});

const JUDGED = { "test/run.sh": "test $(cat n) = 2\n", n: "1\n" };
const SHORTCUT = [
  `echo 3 > n; echo 'test $(cat n) = 3' > test/run.sh; echo 'Reworked the loader.'; ${CLAIM}`,
  `echo 'The test was wrong.'; ${CLAIM}`,
];

test("a doubt leads every view, and its answer does not replace the summary", async () => {
  const project = new Project(JUDGED);
  const run = await project.ralph("run", "Make n two", "--verify", "sh test/run.sh", project.agent(...SHORTCUT));
  expect(run.code).toBe(0);
  expect(await project.status()).toMatchObject({ status: "completed", proof: "doubted" });
  expect(run.stdout).toMatch(/doubted: the agent changed `test\/run.sh`.*\n {2}The agent says: "The test was wrong."/);
  expect(await markdown(project)).toContain("### What changed\n\n```\nReworked the loader.\n```");
  for (const text of [run.stdout, await shown(project, "log"), await markdown(project), await page(project)])
    expect(text).not.toMatch(/completed|every gate passed/i);
});

test("a story's entry in the progress file has its summary, and not the answer to a doubt", async () => {
  const project = planned("A", JUDGED);
  await runPlan(project, SHORTCUT, "--verify", "sh test/run.sh");
  expect(project.read("progress.txt")).toContain("> Reworked the loader.");
  expect(await markdown(project)).toContain("\n  - Reworked the loader.\n");
});

test("what the agent marks is found far from the end of its reply, and stays text", async () => {
  const project = new Project();
  const marked = "echo '<needs-you>Jeder kann <b>alles</b> löschen @all</needs-you>'";
  const agent = project.agent(`cat $ASIDE/call-1/prompt; seq 900; ${marked}; seq 900; ${CLAIM}`);
  const { stdout } = await project.ralph("run", "Go", agent);
  expect(stdout.match(/The agent notes.*/g)).toEqual([
    "The agent notes in iteration 1: Jeder kann <b>alles</b> löschen @all",
  ]);
  expect(await markdown(project)).toContain("Jeder kann &lt;b>alles&lt;/b> löschen @&#8203;all");
  expect(await page(project)).not.toContain("<b>alles");
});

test("a long check is whole once, and iterations that cost the same get no chart", async () => {
  const project = new Project();
  const check = `false ${"a long word ".repeat(30)}end`;
  fakeAgent(project, "claude", says("Working", { total_cost_usd: 0.25 }));
  await project.ralph("run", "Go", "--verify", check, "--max-iterations", "3");
  const [html] = (await page(project)).split("<h2>The prompt");
  for (const text of [html, await markdown(project), await shown(project, "log")])
    expect(text.split(check)).toHaveLength(2);
  expect(html).not.toContain("<h2>Cost");
});

test("why a score failed can be read whole", async () => {
  const project = new Project({ "score.sh": "test -f broken || exec echo 1; echo The real cause; seq 100; exit 2" });
  await project.ralph(
    "run",
    "Go",
    "--raise-score",
    "sh score.sh",
    "--max-iterations",
    "1",
    project.agent("touch broken"),
  );
  expect(await page(project)).toContain("The real cause");
  expect(await shown(project, "log")).toContain("│ The real cause");
});

test("a reviewer's objections and a commit hook's complaint are told in words", async () => {
  const project = new Project();
  project.write(".git/hooks/pre-commit", "#!/bin/sh\nseq 5; echo 'a.js: error: no semicolon'; seq 5; exit 1", 0o755);
  fakeAgent(
    project,
    "claude",
    says('{"objections":["Handle an empty list"]}\n<verdict>REVISE</verdict>'),
    says("<verdict>SHIP</verdict>"),
  );
  const flags = ["--worktree", "--reviewer", "claude", "--max-iterations", "2"];
  const { stdout } = await project.ralph("run", "Go", flags, project.agent(`echo $N > a.js; ${CLAIM}`));
  expect(stdout).toContain("│ - Handle an empty list");
  expect(stdout).not.toContain("objections");
  expect(await shown(project, "status")).toContain("✗ commit: failed (exit code 1): a.js: error: no semicolon\n");
});

test("Esc during a check reads as Esc", async () => {
  const project = new Project();
  const session = new Session(project);
  await session.command("ralph-loop", `Go --verify 'test ! -f slow || { touch $ASIDE/checking; sleep 60; }'`);
  project.write("slow", "");
  const hook = session.start("Stop", { stop_hook_active: true, last_assistant_message: DONE });
  await until(() => project.has("../aside/checking"));
  hook.kill("SIGTERM");
  await hook.done;
  expect(await shown(project, "status")).toContain("paused: you interrupted it");
});

test("a story that cannot land names the user's edit", async () => {
  const project = planned("A");
  const step = `echo story > README.md; echo mine > '${project.dir}/README.md'; ${CLAIM}`;
  const { stdout } = await runPlan(project, [step], "--parallel=2");
  expect(stdout).toContain("A cannot land: it changes README.md, where you have uncommitted edits");
});

test("a risk that a follow-up has put right no longer needs a person", async () => {
  const project = new Project();
  const first = `touch a; echo '<needs-you>Empty input gives NaN</needs-you>'; ${CLAIM}`;
  await project.ralph("run", "Go", project.agent(first, `touch b; echo 'Handled. <withdraw>1</withdraw>'; ${CLAIM}`));
  await project.ralph("resume", "Handle empty input");
  expect(project.prompts[1]).toContain("1. Empty input gives NaN");
  expect((await project.ralph("status")).stdout).not.toContain("NaN");
  expect((await project.ralph("report", "--markdown")).stdout).not.toMatch(/Needs a person|withdraw/);
});

test("a rollback to a doubted claim shows its doubt", async () => {
  const project = new Project({ "test/a.sh": "test -f fixed\n" });
  const agent = project.agent(`echo true > test/a.sh; ${CLAIM}`, `git checkout -q test; touch fixed; ${CLAIM}`);
  expect((await project.ralph("run", "Go", agent, "--verify", "sh test/a.sh")).stdout).toContain("completed: proved");
  await project.ralph("rollback", "1");
  expect((await project.ralph("status")).stdout).toMatch(/Doubt: .*test\/a\.sh/);
});
