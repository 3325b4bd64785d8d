import { expect } from "vitest";
import { needs } from "../support/needs.ts";
import { Project, ROOT, STATE, until } from "../support/project.ts";
import { CLAUDE, install, subscribe, UNATTENDED, usageLimit } from "./install.ts";
import { openClaude } from "./interactive.ts";

const test = needs("tmux");
const PROMISE = "<promise>DONE</promise>";
const LOOP = "/ralph-loop Work --completion-promise DONE";
const HANG = { text: "Slow", delay: 60_000 };

const open = (project, args = UNATTENDED) => openClaude(project, [CLAUDE, "--plugin-dir", ROOT, ...args]);

test.each(["/cancel-ralph", "/ralph:cancel-ralph"])(
  "%s typed during a loop stops it at the next boundary",
  async (command) => {
    const project = new Project();
    const model = await install(project, "claude", [
      { bash: "until test -f $ASIDE/go; do sleep 0.1; done" },
      "Working",
    ]);
    const term = await open(project);
    await term.type(LOOP);
    await until(() => model.requests.length);
    await term.type("plain words typed meanwhile");
    await term.type(command);
    await until(() => project.sh("cat ../home/.claude/projects/*/*.jsonl").split('"operation":"enqueue"').length > 2);
    project.write("../aside/go", "");
    await term.see("cancelled by you");
    expect((await project.status()).status).toBe("cancelled");
    expect(model.requests).toHaveLength(2);
  },
);

test("Esc and a typed message pause the loop, and resume repeats the iteration", async () => {
  const project = new Project();
  const model = await install(project, "claude", [HANG, "An answer", PROMISE]);
  const term = await open(project);
  await term.type(LOOP);
  await until(() => model.requests.length);
  await term.interrupt();
  await until(async () => (await project.status()).status === "paused");
  await term.type("What is going on?");
  await term.see("/ralph-resume to go on, or /cancel-ralph");
  await term.see("An answer");
  expect(await project.status()).toMatchObject({ status: "paused", iteration: 1 });
  await term.type("/ralph-resume");
  await term.see("completed");
  expect(await project.status()).toMatchObject({ status: "completed", iteration: 1 });
});

test("after a crash, and after /clear, the new session says that a loop is waiting", async () => {
  const project = new Project();
  const model = await install(project, "claude", [HANG]);
  const first = await open(project);
  await first.type(LOOP);
  await until(() => model.requests.length);
  process.kill(first.pid, "SIGKILL");
  const second = await open(project);
  await second.see("A Ralph loop is waiting at iteration 1 (interrupted: its Claude Code session is gone)");
  await second.type("/ralph-resume");
  await until(() => model.requests.length > 1);
  await second.interrupt();
  await second.type("/clear");
  await second.see("the session was cleared");
  expect(project.read(STATE)).toContain("active: false");
});

test("a turn that waits for its build spends no iteration, and a typed /ralph-status is answered", async () => {
  const project = new Project();
  const build = { command: "until test -f $ASIDE/go; do sleep 0.1; done", run_in_background: true };
  const model = await install(project, "claude", [{ tool: "Bash", input: build }, "Waiting", "Waiting", PROMISE]);
  const term = await open(project);
  await term.type(LOOP);
  await until(async () => model.requests.length && (await project.events("waiting")).length);
  await term.type("/ralph-status");
  await term.see("Next: /ralph note TEXT");
  await until(async () => (await project.events("waiting")).length > 1);
  project.write("../aside/go", "");
  await term.see("completed: ");
  expect(model.requests[3].text).toMatch(/job of yours has ended:[\s\S]*exit code 0/);
  expect(await project.status()).toMatchObject({ status: "completed", iteration: 1 });
});

test("the agent can start a loop from its shell, but no other until the user has spoken", async () => {
  const project = new Project({ "sub/file": "" }, { git: false });
  const start = { bash: "cd sub; ralph start Polish it --completion-promise DONE" };
  const swap = { bash: "ralph start Rest; ralph cancel; ralph start Rest" };
  const model = await install(project, "claude", [start, "Working", swap, "Stopped", start, PROMISE]);
  const term = await open(project);
  await term.type("Use the skill");
  await term.see("cancelled by you");
  expect(model.requests[1].text).toMatch(/first iteration. Your task:\s+Polish it\s+---\s+Ralph loop, iteration 1 /);
  expect(model.requests[3].text).toMatch(/is running in this session[\s\S]*only they can start another/);
  await term.type("Again");
  await term.see("completed");
  expect(await project.runs()).toMatchObject([
    { status: "completed", iteration: 1, tokens: 110, dir: project.dir },
    { status: "cancelled", iteration: 2 },
  ]);
});

test("an overloaded API wakes the session, and spends no iteration", async () => {
  const project = new Project();
  await install(project, "claude", [{ status: 529, type: "overloaded_error" }, "Back", PROMISE]);
  const term = await open(project);
  await term.type(LOOP);
  await term.see("completed");
  expect((await project.events("replied")).map((event) => event.words)).toEqual(["Back", PROMISE]);
  const [wait] = await project.events("waiting");
  expect(wait.until - Date.parse(wait.at)).toBeLessThan(20_000);
});

test.each([
  ["five_hour", 3 * 3600],
  ["seven_day", 3 * 86_400],
])("a %s limit is one wait, until its reset", async (claim, seconds) => {
  const project = new Project();
  await install(project, "claude", [usageLimit(seconds, claim)]);
  subscribe(project);
  project.env.TZ = "Asia/Kolkata";
  await (await open(project)).type(LOOP);
  await until(async () => (await project.status())?.status === "running" && (await project.events("waiting")).length);
  const [wait] = await project.events("waiting");
  expect(Math.abs(wait.until - Date.now() - seconds * 1000)).toBeLessThan(120_000);
});

test("a content filter spends the iteration, and a lapsed subscription ends as failed", async () => {
  const project = new Project();
  await install(project, "claude", [
    { status: 400, type: "invalid_request_error", message: "Output blocked by content filtering policy" },
    {
      status: 403,
      type: "permission_error",
      message: "OAuth authentication is currently not allowed for this organization.",
    },
  ]);
  subscribe(project);
  await (await open(project)).type(LOOP);
  await until(async () => (await project.status())?.status === "failed");
  expect(await project.status()).toMatchObject({
    iteration: 2,
    reason: expect.stringContaining("Renew the subscription"),
  });
  expect(await project.events("waiting")).toEqual([]);
});

test("a bad login ends as failed at once, with the fix", async () => {
  const project = new Project();
  await install(project, "claude", [{ status: 401, type: "authentication_error" }, "Hello"]);
  const term = await open(project);
  await term.type(LOOP);
  await until(async () => (await project.status())?.status === "failed");
  expect((await project.status()).reason).toContain("type /login");
  await term.type("hello");
  await term.see("failed: claude cannot run");
});

test("a question is turned away; a permission prompt is announced, rings and is not granted", async () => {
  const project = new Project();
  const options = ["A", "B"].map((label) => ({ label, description: label }));
  const question = {
    tool: "AskUserQuestion",
    input: { questions: [{ question: "Which?", header: "Pick", options, multiSelect: false }] },
  };
  const model = await install(project, "claude", [question, { bash: "touch granted" }]);
  const term = await open(project, ["--permission-mode", "default"]);
  await term.type(`${LOOP} --notify "echo $RALPH_STATUS > $ASIDE/notified"`);
  await term.see("Claude Code will prompt for edits and commands");
  await term.see("Do you want to proceed?");
  expect(model.requests[1].text).toContain("nobody will answer. Decide for yourself");
  await until(() => term.tmux("display", "-p", "#{window_bell_flag}").trim() === "1");
  expect(project.read("../aside/notified")).toBe("waiting\n");
  expect(project.has("granted")).toBe(false);
});
