import { expect, test } from "vitest";
import { DONE, Project } from "../../support/project.ts";
import { Session } from "../../support/session.ts";

function withMod(usd, session = new Session(new Project())) {
  session.env.RALPH_MOD = JSON.stringify({ session: session.id, usd, line: session.project.path("../line.json") });
  return session;
}

test("--max-cost is refused without the mod, or with another session's, and pauses when no cost comes", async () => {
  const session = withMod(5);
  const child = Object.assign(new Session(session.project, "child"), { env: session.env });
  expect((await child.command("ralph-loop", "Go --max-cost 2")).shown).toContain("without Ralph's mod");

  await session.command("ralph-loop", "Go --max-cost 2");
  expect((await withMod(6.5, session).stop("Working")).decision).toBe("block");
  expect((await session.stop("Working")).shown).toContain("paused: --max-cost cannot hold");
  expect((await session.project.status()).cost).toBe(1.5);
  expect(session.project.has("../line.json")).toBe(false);
});

test("a prompt that the mod never took shows as paused, and resumes", async () => {
  const session = withMod(0);
  const { project } = session;
  session.env.CLAUDE_PID = String(process.pid);
  await session.command("ralph-loop", "Go --reinject fresh");
  expect((await session.stop("Ready", { call: false })).decision).toBeUndefined();

  const [journal] = project.sh("ls .git/ralph/runs/*/journal.jsonl").split("\n");
  const longAgo = new Date(Date.now() - 60_000).toISOString();
  project.write(journal, project.read(journal).replace(/"at":"[^"]+"/g, `"at":"${longAgo}"`));
  project.write(`../home/.claude/sessions/${process.pid}.json`, {
    status: "idle",
    statusUpdatedAt: Date.now() - 30_000,
  });
  expect(await project.status()).toMatchObject({
    status: "paused",
    reason: expect.stringContaining("the mod did not send"),
  });
  expect((await session.command("ralph-resume", "--reinject block")).sent).toContain("iteration 1 of 50");
});

test("a prompt of the mod's that comes after a cancel is not sent", async () => {
  const session = withMod(0);
  await session.command("ralph-loop", "Go --reinject fresh");
  await session.stop("Ready", { call: false });
  const { prompt } = (await session.hook("RalphMod", { action: "take" })).mod;
  await session.command("cancel-ralph");
  expect((await session.hook("UserPromptSubmit", { prompt, prompt_id: "turn-2" })).decision).toBe("block");
});

test("a kind of task that we do not know is waited for, once", async () => {
  const session = new Session(new Project());
  await session.command("ralph-loop", "Go --verify-timeout 1s");
  const background_tasks = [{ id: "x1", type: "teleport", status: "running", description: "the crossing" }];
  expect((await session.stop("Waiting", { background_tasks })).sent).toContain(
    "Still running in the background: `the crossing`",
  );
  expect((await session.stop("Waiting", { background_tasks })).sent).toContain("iteration 2 of 50");
});

test("an agent in another worktree is called back, and is never judged there", async () => {
  const project = new Project({ done: "" });
  project.sh("git worktree add -q ../side");
  const session = new Session(project);
  const away = { cwd: project.path("../side") };
  await session.command("ralph-loop", 'Go --verify "test -f done"');
  expect((await session.stop(DONE, away)).sent).toContain("so nothing was judged. Go back there");
  await session.stop(DONE, away);
  expect((await session.stop(DONE, away)).shown).toContain("paused: the agent stays in the worktree");
  expect(await project.events("iteration-ended")).toEqual([]);
});

test("a skill's ralph start under --reinject fresh is told to end its turn", async () => {
  const { project, env, id } = withMod(0);
  Object.assign(project.env, env, { CLAUDE_CODE_SESSION_ID: id });
  const { stdout } = await project.ralph("start", "Go", "--reinject", "fresh");
  expect(stdout).toContain("reply only: Ready");
  expect(stdout).not.toContain("first iteration. Your task");
});

test("the host's own continuation after a usage limit is no interruption, and no word of the user's", async () => {
  const session = new Session(new Project());
  await session.command("ralph-loop", "Go");
  const prompt = "Your claude.ai usage limit has reset. Continue the task you were working on";
  await session.hook("UserPromptSubmit", { prompt, prompt_id: "turn-2" });
  expect((await session.stop("Working", { prompt_id: "turn-2" })).sent).toMatch(/iteration 2 of 50(?!.*wins over)/s);
});

test("a fresh iteration is told of the jobs that an earlier one left running", async () => {
  const session = withMod(0);
  await session.command("ralph-loop", "Go --reinject fresh");
  await session.stop("Ready", { call: false });
  await session.hook("UserPromptSubmit", (await session.hook("RalphMod", { action: "take" })).mod);
  session.project.write("edited", "");
  await session.stop("Edited", { background_tasks: [{ id: "m", type: "monitor", description: "the build" }] });
  expect((await session.hook("RalphMod", { action: "take" })).mod.prompt).toContain(
    "Still running in the background: `the build`",
  );
});
