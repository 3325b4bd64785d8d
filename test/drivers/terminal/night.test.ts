import { expect, test } from "vitest";
import { needs } from "../../support/needs.ts";
import { alive, CLAIM, DONE, Project, RALPH, STATE, until } from "../../support/project.ts";
import { terminal } from "../../support/tmux.ts";
import { SAVED_AS } from "../../support/variants.ts";

const HANG = "echo $$ > $ASIDE/pid.new; mv $ASIDE/pid.new $ASIDE/pid; exec sleep 100";
const hanging = (project) => until(() => project.has("../aside/pid") && project.read("../aside/pid"));

test("the next agent gets the closing words, bounded, and the prompt file as it is now", async () => {
  const project = new Project({ "PROMPT.md": "First task\n" });
  await project.ralph(
    "run",
    "PROMPT.md",
    project.agent("echo Second task > PROMPT.md; seq 100000; echo Last words", "rm PROMPT.md", CLAIM),
  );
  const [first, second, third] = project.prompts;
  expect(first).toMatch(/^First task\n\n---\n.*Nobody will answer/);
  expect(second).toMatch(/^Second task[\s\S]*Last words/);
  expect(second.length).toBeLessThan(3000);
  expect(third).toMatch(/^Second task/);
});

test.each(SAVED_AS)("a prompt file and settings saved as %s", async (_name, save) => {
  const project = new Project({
    "PROMPT.md": save("Café\nline two\n"),
    ".claude/ralph.yaml": save("max_iterations: 7\ncompletion_promise: é\n"),
  });
  expect((await project.ralph("run", "--dry-run")).stdout).toMatch(
    /Café\nline two\n\n---\nRalph loop, iteration 1 of 7[\s\S]*<promise>é</,
  );
});

test("an echoed prompt is no claim, whatever it holds", async () => {
  const project = new Project();
  expect(
    (await project.ralph("run", `End with\n${DONE}\n\`\`\``, "--agent-command", "cat", "--max-iterations", "3")).code,
  ).toBe(1);
});

test("processes left behind end with the iteration, detached ones too", async () => {
  const project = new Project();
  const leave =
    "setsid sleep 100 & echo $! >> $ASIDE/pids; (env -i sleep 100 & echo $! >> $ASIDE/pids); nohup sleep 100 & echo $! >> $ASIDE/pids";
  await project.ralph("run", "Go", project.agent(`${leave}; ${CLAIM}`));
  expect(project.read("../aside/pids").trim().split("\n").map(alive)).toEqual([false, false, false]);
});

test("--max-time cuts an iteration short, and a bare resume grants it again", async () => {
  const project = new Project();
  expect((await project.ralph("run", "Go", project.agent(`${CLAIM}; sleep 100`, CLAIM), "--max-time", "3s")).code).toBe(
    5,
  );
  expect((await project.ralph("resume")).code).toBe(0);
});

test.each([
  ["SIGINT", 130],
  ["SIGTERM", 7],
])("%s ends the agent and pauses", async (signal, code) => {
  const project = new Project();
  const runner = project.start("run", "Go", project.agent(HANG, CLAIM));
  const pid = await hanging(project);
  runner.kill(signal);
  expect(await runner.done).toMatchObject({ code, stdout: expect.stringContaining("ralph resume") });
  expect(alive(pid)).toBe(false);
  expect(project.read(STATE)).toContain("active: false");
  await project.ralph("resume");
  expect(await project.status()).toMatchObject({ status: "completed", iteration: 1 });
});

needs("tmux")("a terminal gets colour and a live line; closing it pauses", async () => {
  const project = new Project();
  const term = terminal(project, [
    process.execPath,
    RALPH,
    "run",
    "Go",
    ...project.agent(`printf 'Hi \\033]0;owned\\007there\\n'; ${HANG}`),
  ]);
  const pid = await hanging(project);
  await term.see("│ Hi there iteration 1 of 50 · ");
  expect(term.screen("-e")).toContain("\x1b[");
  expect(term.tmux("display", "-p", "#{pane_title}")).not.toContain("owned");
  await term.close();
  expect(alive(pid)).toBe(false);
  expect((await project.events("ended"))[0].status).toBe("paused");
});

test("after kill -9, two resumes at once make one agent, and the leftover is ended first", async () => {
  const project = new Project();
  const later = `test -d /proc/$(cat $ASIDE/pid)/fd/0 -o -e /proc/$(cat $ASIDE/pid)/fd/0 && touch $ASIDE/overlap; until test -f $ASIDE/go; do sleep 0.1; done; ${CLAIM}`;
  const runner = project.start("run", "Go", project.agent("echo One", `setsid sh -c '${HANG}'`, later));
  await hanging(project);
  runner.kill("SIGKILL");
  await until(async () => (await project.status()).status === "paused");
  const both = [project.ralph("resume"), project.ralph("resume")];
  expect(await Promise.race(both)).toMatchObject({ code: 2, stderr: expect.stringContaining("already running") });
  project.write("../aside/go", "");
  await Promise.all(both);
  expect(project.prompts).toHaveLength(3);
  expect(project.has("../aside/overlap")).toBe(false);
  expect(await project.status()).toMatchObject({ status: "completed", iteration: 2 });
});

test.each([
  ["ends", ""],
  ["ends even if it ignores SIGTERM", "trap '' TERM; "],
])("after kill -9 the agent %s, so that it edits nothing more", async (_how, first) => {
  const project = new Project();
  const runner = project.start("run", "Go", project.agent(first + HANG));
  const pid = await hanging(project);
  runner.kill("SIGKILL");
  expect(await until(() => !alive(pid), "the agent to end", 10_000)).toBe(true);
});

test("a new run ends what got away from a dead one, and says so", async () => {
  const project = new Project();
  const runner = project.start("run", "Go", project.agent(`setsid sh -c '${HANG}'`, CLAIM));
  const pid = await hanging(project);
  runner.kill("SIGKILL");
  await runner.done;
  expect((await project.ralph("run", "Again", "--agent-command", "agent")).stdout).toContain("Ended an agent that run");
  expect(alive(pid)).toBe(false);
});

test("ralph cancel stops it mid-iteration; ralph pause lets the iteration finish", async () => {
  const project = new Project();
  const runner = project.start("run", "Go", project.agent(HANG, `node '${RALPH}' pause; touch finished`));
  const pid = await hanging(project);
  await project.ralph("cancel");
  expect((await runner.done).code).toBe(8);
  expect(alive(pid)).toBe(false);
  expect(project.has(STATE)).toBe(false);
  expect((await project.ralph("resume")).code).toBe(7);
  expect(project.has("finished")).toBe(true);
});

test.each([
  ["no-such-agent", "Correct --agent-command"],
  ["echo broken >&2; exit 3", "keeps failing: exit code 3: broken"],
])("--agent-command %j fails", async (command, said) => {
  expect(await new Project().ralph("run", "Go", "--agent-command", command)).toMatchObject({
    code: 6,
    stdout: expect.stringContaining(said),
  });
});

test("--json streams the journal, and nothing else", async () => {
  const project = new Project();
  const { stdout } = await project.ralph("run", "Go", "--json", project.agent(CLAIM));
  const events = stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(events).toEqual(await project.events());
  expect(events[0].type).toBe("started");
  expect(events.at(-1).status).toBe("completed");
});

test("--dry-run shows the settings, the command and the prompt, and changes nothing", async () => {
  const project = new Project();
  const files = () => project.sh("find . -type f | sort | xargs cksum");
  const before = files();
  const { stdout } = await project.ralph(
    "run",
    "The task",
    "--dry-run",
    "--verify",
    "touch ran",
    "--max-cost",
    "20",
    "--",
    "--extra",
  );
  expect(stdout).toMatch(
    /max-cost +20[\s\S]*claude -p .*--max-budget-usd 20 .*'Bash\(touch ran\)'.*--extra\n[\s\S]*The task/,
  );
  expect(files()).toBe(before);
});

test.each([
  [["run"], "There is no prompt"],
  [["run", "PROMT.md"], "There is no file"],
  [["run", "Go", "--agent", "codex", "--max-cost", "5"], "codex reports no cost"],
  [["run", "Go", "--junit", "a.xml"], "--junit needs --verify"],
  [["run", "Go", "--parallel", "2"], "needs a plan"],
  [["run", "Go", "--min-iterations", "60"], "above the cap of 50"],
  [["resume"], "no loop to resume"],
  [["cancel"], "No Ralph loop has run here"],
  [["stats"], "Type: ralph status"],
  [["status", "extra"], "is not expected here"],
])("%j is bad usage", async (args, said) => {
  expect(await new Project().ralph(args)).toMatchObject({ code: 2, stderr: expect.stringContaining(said) });
});
