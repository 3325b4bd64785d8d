import { expect, test } from "vitest";
import { Project, RALPH, STATE } from "../../support/project.ts";
import { Session } from "../../support/session.ts";

const bashFile = (session, more = "") =>
  `---\nactive: true\niteration: 4\nsession_id: ${session}\nmax_iterations: 9\ncompletion_promise: "say "ok""\nstarted_at: "2026-01-01T00:00:00Z"\n${more}---\n\nOld task\n`;

test("two sessions run their own loops, and a third is left alone", async () => {
  const project = new Project();
  const [a, b, c] = ["a", "b", "c"].map((id) => new Session(project, id));
  await Promise.all([a.command("ralph-loop", "Task A"), b.command("ralph-loop", "Task B")]);
  expect((await a.stop("…")).sent).toMatch(/^Task A/);
  expect((await b.stop("…")).sent).toMatch(/^Task B/);
  expect((await c.stop("…")).stdout).toBe("");
  expect((await c.command("cancel-ralph")).shown).toContain("no Ralph loop to cancel");
  expect(await project.ralph("cancel")).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/Several loops are running: \w{4}, \w{4}/),
  });
  await a.command("cancel-ralph");
  expect((await b.stop("…")).sent).toContain("iteration 3");
});

test.each(["session-1", ""])("the bash plugin's file with session_id %j goes on with its meaning", async (id) => {
  const project = new Project();
  project.write(STATE, bashFile(id));
  const session = new Session(project);
  expect((await session.stop("…")).sent).toMatch(/^Old task[\s\S]*5 of 9/);
  expect(project.read(STATE)).toContain('session_id: "session-1"');
  await session.stop('<promise>say "ok"</promise>');
  expect(await project.status()).toMatchObject({ status: "completed", iteration: 5 });
});

test.each([
  ["is another session's", bashFile("other"), "true"],
  ["is tracked", bashFile(""), "git add -A && git commit -qm oops"],
  ["is old", bashFile(""), `touch -d '2 hours ago' ${STATE}`],
  ["names a command", bashFile("", "verify: touch ran\n"), "true"],
])("a file that %s is left alone", async (_why, text, prepare) => {
  const project = new Project();
  project.write(STATE, text);
  project.sh(prepare);
  expect((await new Session(project).stop("…")).stdout).toBe("");
  expect(project.read(STATE)).toEqual(text);
  expect(project.has("ran")).toBe(false);
});

test("resume adopts such a file, showing its commands and dropping its powers", async () => {
  const project = new Project({ [STATE]: bashFile("other", "verify: echo hello\nnotify: touch ran\n") });
  const { shown, sent } = await new Session(project).command("ralph-resume");
  expect(shown).toMatch(/commands that it runs: echo hello[\s\S]*only a flag can set them: notify/);
  expect(sent).toContain("4 of 9");
  await project.ralph("cancel");
  expect(project.has("ran")).toBe(false);
});

test("a new loop beside a committed state file changes no tracked file", async () => {
  const project = new Project({ [STATE]: bashFile("other") });
  const session = new Session(project);
  await session.command("ralph-loop", "Mine");
  expect((await session.stop("…")).sent).toMatch(/^Mine/);
  expect(project.sh("git status --porcelain")).toBe("");
});

test("while the official plugin is enabled its file is left alone, and we say so once", async () => {
  const project = new Project({ "../home/.claude/settings.json": { enabledPlugins: { "ralph-wiggum@old": true } } });
  project.write(STATE, bashFile("session-1"));
  const session = new Session(project);
  expect(await session.stop("…")).toMatchObject({
    sent: undefined,
    shown: expect.stringContaining("claude plugin disable ralph-wiggum@old"),
  });
  expect((await session.stop("…")).stdout).toBe("");
  expect(project.read(STATE)).toEqual(bashFile("session-1"));
});

test("a copied project acts on its own files", async () => {
  const project = new Project();
  await new Session(project).command("ralph-loop", "Task");
  project.sh("cp -r . ../copy");
  const original = project.path(STATE);
  project.dir = project.path("../copy");
  await project.ralph("cancel");
  expect(project.has(STATE)).toBe(false);
  expect(project.sh(`ls '${original}'`)).toEqual(original);
});

test.each([
  ["original_prompt: |\n  Add a search box.\nreview_enabled: true", "# Notes of another plugin"],
  ["session_id: session-1\ntask: Add a search box", ""],
  ["phase: 2", "# Notes of another plugin"],
])("another plugin's file is left alone: %j", async (keys, body) => {
  const text = `---\nactive: true\niteration: 0\nmax_iterations: 6\n${keys}\n---\n\n${body}\n`;
  const project = new Project();
  project.write(STATE, text);
  expect((await new Session(project).stop("Done")).stdout).toBe("");
  expect((await project.ralph("cancel")).code).toBe(2);
  expect(project.read(STATE)).toBe(text);
});

test("a loop that its session can no longer find is paused, and can be resumed", async () => {
  const project = new Project();
  const session = new Session(project);
  await session.command("ralph-loop", "Work");
  project.sh("rm -r .git/ralph/sessions");
  expect(await project.status()).toMatchObject({ status: "paused", reason: "its Claude Code session is gone" });
  expect((await session.command("ralph-resume")).sent).toContain("iteration 1 ");
  expect((await project.status()).status).toBe("running");
});

test("with no process to ask, a session that has long been silent is gone", async () => {
  const project = new Project();
  await new Session(project).command("ralph-loop", "Work");
  project.sh(`sed -i 's/"at":"20[0-9]*/"at":"2001/' .git/ralph/runs/*/journal.jsonl`);
  expect((await project.status()).status).toBe("paused");
});

test("ralph start is refused outside a session, and under ralph run", async () => {
  const project = new Project();
  expect(await project.ralph("start", "Work")).toMatchObject({ code: 2, text: expect.stringContaining("ralph run") });
  const agent = project.agent(`CLAUDE_CODE_SESSION_ID=s node '${RALPH}' start Rest 2>&1`);
  expect((await project.ralph("run", "Work", agent, "--max-iterations", "1")).text).toContain("already inside");
  expect(await project.runs()).toHaveLength(1);
});
