import { appendFileSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { alive, Project, STATE, until } from "../../support/project.ts";
import { Session } from "../../support/session.ts";

const PROMISE = "<promise>DONE</promise>";

async function started(args = "", files = {}, options = {}) {
  const project = new Project(files, options);
  const session = new Session(project);
  const start = await session.command("ralph-loop", `The task --completion-promise DONE ${args}`);
  return { project, session, start };
}

test("with no loop it says nothing and writes nothing", async () => {
  const project = new Project();
  expect(await new Session(project).stop("Hi")).toMatchObject({ code: 0, stdout: "" });
  expect(project.has(".git/ralph")).toBe(false);
});

test("blocks with the prompt, then allows the stop on the promise", async () => {
  const { project, session } = await started();
  expect(project.read(STATE)).toMatch(
    /^---\nactive: true\niteration: 1\nsession_id: "session-1"\nmax_iterations: 50\ncompletion_promise: "DONE"\nstarted_at: "/,
  );
  expect(await session.stop(`I will not say ${PROMISE} yet`)).toMatchObject({
    decision: "block",
    reason: expect.stringMatching(/^The task\n\n---\n[\s\S]*put it on its own line/),
  });
  expect(project.read(STATE)).toContain("iteration: 2");
  expect((await session.stop(PROMISE)).decision).toBeUndefined();
  expect(project.has(STATE)).toBe(false);
  expect((await session.stop("Later")).stdout).toBe("");
});

test("--min-iterations passes over early claims of done and of blocked", async () => {
  const { project, session } = await started("--min-iterations 3");
  expect((await session.stop(PROMISE)).sent).toContain("at least 3 iterations");
  expect((await session.stop("<promise>BLOCKED</promise>")).decision).toBe("block");
  await session.stop(`${PROMISE}\n<promise>BLOCKED - need the API key</promise>`);
  expect(await project.status()).toMatchObject({
    status: "blocked",
    iteration: 3,
    reason: "the agent gave up: need the API key",
  });
});

test("--reinject context sends one copy, and falls back to a block when that would be cut", async () => {
  const { project, session } = await started("--reinject context");
  expect((await session.stop("One")).hookSpecificOutput.additionalContext).toContain("The task");
  project.edit(STATE, "The task", "x".repeat(12_000));
  expect((await session.stop("Two")).reason).toContain("x".repeat(12_000));
  project.edit(STATE, "xxx", "y".repeat(60_000));
  const [, path] = /read all of it in (.*)/.exec((await session.stop("Three")).reason);
  expect(project.sh(`cat '${path}'`)).toContain("y".repeat(60_000));
});

test("without the message in the payload, it is read from the end of the transcript", async () => {
  const { project, session } = await started();
  const stop = () => session.hook("Stop");
  const said = (text) => ({ type: "assistant", message: { id: "m", content: [{ type: "text", text }] } });
  expect((await stop()).decision).toBe("block");
  session.log(said(PROMISE), { type: "user", message: { content: "Stop hook feedback" } });
  expect((await stop()).decision).toBe("block");
  truncateSync(session.transcript, 2 ** 30);
  appendFileSync(session.transcript, "\n");
  session.log(said(PROMISE), said("A summary"));
  appendFileSync(session.transcript, '{"type":"assis');
  await stop();
  expect(await project.status()).toMatchObject({ status: "completed", iteration: 3 });
});

test("the payload wins over a transcript that lags, and a missing one is not idleness", async () => {
  const { project, session } = await started("--stall-limit 1");
  const stop = (text) => session.hook("Stop", { last_assistant_message: text, stop_hook_active: true });
  expect((await stop("No transcript")).decision).toBe("block");
  session.log({
    type: "assistant",
    message: {
      id: "m",
      content: [
        { type: "tool_use", name: "Read" },
        { type: "text", text: PROMISE },
      ],
    },
  });
  expect((await stop("Not yet")).decision).toBe("block");
  await stop(PROMISE);
  expect((await project.status()).status).toBe("completed");
});

test("edits take effect at the next boundary, survive our writes and are journalled", async () => {
  const { project, session } = await started();
  const edited = project
    .read(STATE)
    .replace("max_iterations: 50", "# mine\nmax_iterations: 3\nowner: me")
    .replace('"DONE"', "SHIPPED")
    .replace("The task", "New task");
  project.write(STATE, Buffer.from(`\ufeff${edited.replaceAll("\n", "\r\n")}`, "utf16le"));
  expect((await session.stop(PROMISE)).sent).toMatch(/^New task\n[\s\S]*2 of 3[\s\S]*<promise>SHIPPED/);
  expect(project.read(STATE)).toContain("# mine\r\nmax_iterations: 3\r\nowner: me");
  expect((await project.events("edited"))[0].changes).toEqual([
    "max_iterations: 50 → 3",
    'completion_promise: ["DONE"] → ["SHIPPED"]',
    "the prompt",
  ]);
  project.edit(STATE, "iteration: 2", "iteration: 1");
  expect((await session.stop("Stale buffer")).sent).toContain("3 of 3");
});

test("active: false pauses, and true goes on, within the cap", async () => {
  const { project, session } = await started("--max-iterations 2");
  for (const expected of ["block", undefined]) {
    project.edit(STATE, "active: true", "active: false");
    expect((await session.stop("Working")).shown).toContain("paused");
    expect((await session.stop("A chat")).stdout).toBe("");
    project.edit(STATE, "active: false", "active: true");
    expect((await session.stop("Go on")).decision).toBe(expected);
  }
  expect(await project.status()).toMatchObject({ status: "max-iterations", iteration: 2 });
});

test("an unreadable file pauses the loop and is left untouched", async () => {
  const { project, session } = await started();
  project.edit(STATE, "max_iterations: 50", "max_iterations: lots");
  const before = project.read(STATE);
  const { shown, decision } = await session.stop(PROMISE);
  expect(shown).toMatch(/paused: .*line 5, max_iterations: .*Write, for example/);
  expect(decision).toBeUndefined();
  expect(project.read(STATE)).toEqual(before);
  project.edit(STATE, "lots", "9");
  expect((await session.stop("Fixed")).sent).toContain("2 of 9");
});

test("deleting the state file cancels, and resume brings back the prompt and the counters", async () => {
  const { project, session } = await started();
  await session.stop("One");
  project.sh(`rm ${STATE}`);
  expect((await project.status()).status).toBe("cancelled");
  expect((await session.stop("Two")).shown).toContain("cancelled");
  expect((await session.command("ralph-resume")).sent).toMatch(/The task\n\n---\nRalph loop, iteration 3 of 50/);
});

test("with no git the loop says what it lacks, and git init takes none of our files", async () => {
  const { project, session, start } = await started("", {}, { git: false });
  expect(start.shown).toContain("no checkpoints");
  expect(project.sh("git init -q && git add -A && git status --porcelain")).toBe("A  README.md");
  expect((await session.stop("One")).decision).toBe("block");
  expect((await project.status()).iteration).toBe(2);
});

test("a second terminal steers, pauses and cancels", async () => {
  const { project, session } = await started();
  await project.ralph("steer", "Use $(the) logger");
  expect((await session.stop("One")).sent).toContain("- Use $(the) logger");
  await project.ralph("pause");
  expect((await session.stop("Two")).decision).toBeUndefined();
  await session.command("ralph-resume");
  await project.ralph("cancel");
  expect(await session.stop("Three")).toMatchObject({
    sent: undefined,
    shown: expect.stringContaining("cancelled by you"),
  });
});

test("a queued /cancel-ralph that was taken back does not cancel", async () => {
  const { session } = await started();
  session.log(
    { type: "queue-operation", operation: "enqueue", content: "/cancel-ralph" },
    { type: "queue-operation", operation: "popAll" },
  );
  expect((await session.stop("One")).decision).toBe("block");
});

test("--max-tokens counts each message once, subagents included", async () => {
  const { project, session } = await started("--max-tokens 1k");
  const line = {
    type: "assistant",
    message: {
      id: "sub",
      usage: { input_tokens: 300, cache_creation_input_tokens: 50, cache_read_input_tokens: 9999 },
    },
  };
  project.write("../aside/session-1/subagents/agent-1.jsonl", `${JSON.stringify(line)}\n`.repeat(3));
  for (const reply of ["One", "Two", "Three"]) await session.stop(reply);
  expect(await project.status()).toMatchObject({ status: "budget", tokens: 1010 });
});

test.each([true, false])("repeating ls stalls, and reading other files never does (git: %s)", async (git) => {
  const { project, session } = await started("--stall-limit 3", {}, { git });
  for (const file of "abcd") await session.stop("Reading", { call: `cat ${file}` });
  const answers = [];
  for (const _ of "1234") answers.push(await session.stop("Looking", { call: "ls" }));
  expect(answers.map((answer) => answer.sent?.includes("different approach"))).toEqual([false, false, true, undefined]);
  expect(await project.status()).toMatchObject({ status: "stalled", iteration: 8 });
});

test("Esc during a check ends the check and pauses", async () => {
  const { project, session } = await started('--verify "test ! -f slow || { echo $$ > pid; sleep 100; }"');
  project.write("slow", "");
  const hook = session.start("Stop", { last_assistant_message: PROMISE });
  await until(() => project.has("pid") && project.read("pid"));
  hook.kill();
  await hook.done;
  expect(alive(project.read("pid"))).toBe(false);
  expect((await project.status()).status).toBe("paused");
  expect((await session.hook("UserPromptSubmit", { prompt_id: "turn-2" })).shown).toContain("/ralph-resume");
});

test("when the hook throws, the stop is allowed, the state is kept and the user is told", async () => {
  const { project, session } = await started();
  const copy = project.path(`.git/ralph/runs/${(await project.status()).id}/prompt.txt`);
  rmSync(copy);
  project.sh(`mkdir -p '${copy}/in-the-way'`);
  expect(await session.stop("One")).toMatchObject({
    code: 0,
    sent: undefined,
    shown: expect.stringContaining("Ralph's hook failed"),
  });
  expect(project.read(STATE)).toContain("The task");
});

test("the start shows the defaults from .claude/ralph.yaml, under the flags, and suggests a check", async () => {
  const files = {
    ".claude/ralph.yaml": "max_iterations: 7\nstall-limit: 2\nagent: codex\n",
    "package.json": { scripts: { test: "vitest" } },
  };
  const { project, session, start } = await started("--stall-limit 4", files);
  expect(start.shown).toMatch(/Limits: 7 iterations[\s\S]*--stall-limit 4[\s\S]*--verify "npm test -- --run"/);
  writeFileSync(project.path(".claude/ralph.yaml"), "yolo: true\n");
  expect((await session.command("ralph-loop", "Again")).stopReason).toContain("cannot set yolo");
});

test("--max-cost is refused in a session", async () => {
  const { project, start } = await started("--max-cost 5");
  expect(start.stopReason).toContain("--max-tokens");
  expect(project.has(STATE)).toBe(false);
});

test("either driver resumes the other's loop", async () => {
  const { project, session } = await started("--max-iterations 1");
  await session.stop("One");
  expect((await project.ralph("resume", project.agent("echo Two"))).code).toBe(1);
  expect((await session.command("ralph-resume", "--max-iterations 2")).stopReason).toContain("is a total");
  await session.command("ralph-resume", "--max-iterations 5");
  await session.stop(PROMISE);
  expect(await project.runs()).toMatchObject([{ status: "completed", iteration: 3, mode: "session", tokens: 440 }]);
});

test("a hook whose loop was taken over during its check lets go", async () => {
  const { project, session } = await started(
    '--verify "test ! -f hold || { touch held; until test -f go; do sleep 0.1; done; }"',
  );
  project.write("hold", "");
  const stopping = session.stop("One");
  await until(() => project.has("held"));
  await project.ralph("pause");
  project.sh("rm hold");
  const other = new Session(project, "other");
  await other.command("ralph-resume");
  project.write("go", "");
  expect((await stopping).sent).toBeUndefined();
  expect((await other.stop("Two")).sent).toContain("iteration 2 of");
});

test("in a session, a blocked story is set aside and the next is handed over", async () => {
  const project = new Project({ "plan.yaml": "- id: A\n  status: todo\n- id: B\n  status: todo\n" });
  const session = new Session(project);
  await session.command("ralph-loop", "--prd plan.yaml");
  project.write("half-done", "");
  expect((await session.stop("<promise>BLOCKED</promise>")).sent).toContain("Your story: B");
  project.edit("plan.yaml", /todo/g, "completed");
  expect((await session.stop("Marked")).shown).toMatch(/blocked: 1 story set aside[\s\S]*ralph-blocked\/A-/);
  expect(project.has("half-done")).toBe(false);
  expect(project.read("plan.yaml")).toBe("- id: A\n  status: todo\n- id: B\n  status: completed\n");
});
