import { describe, expect } from "vitest";
import { needs } from "../support/needs.ts";
import { DONE, Project, plan, ROOT, story, until } from "../support/project.ts";
import { CLAUDE, install, subscribe, UNATTENDED, usageLimit } from "./install.ts";
import { openClaude } from "./interactive.ts";

const test = needs("tmux");
const FRESH = "/ralph-loop Port the parser --completion-promise COMPLETE --reinject fresh";
const HOLD = "until test -f $ASIDE/go; do sleep 0.1; done";
const HANG = { text: "Slow", delay: 60_000 };

const open = (project, ...args) =>
  openClaude(project, [CLAUDE, "--plugin-dir", `${ROOT}/dist`, ...UNATTENDED, ...args]);

const flat = (term) => term.screen().replace(/\s+/g, " ");

test("the live line names the check that runs, and /ralph answers at once, in the middle of it too", async () => {
  const project = new Project({ "check.sh": `test -f begun || exit 1; ${HOLD}; rm $ASIDE/go; exit 1` });
  const model = await install(project, "claude", [{ bash: "touch begun" }, "Working"]);
  const term = await open(project);
  await term.type('/ralph-loop Work --verify "sh check.sh"');
  await term.see(
    "Ralph iteration 1 of 50 · $0.00 · context 1% · 0:01 sh check.sh · ✗ sh check.sh: failed (exit code 1)",
  );

  await term.type("/ralph");
  await term.see("running: Work");
  await term.type("/ralph note Use the logger");
  await term.see("Noted.");
  project.write("../aside/go", "");
  await term.see("Ralph iteration 2 of 50 · $0.01 · context 1% · 0:0");
  expect(model.requests[2].text).toContain("- Use the logger");

  await term.type("/ralph stop");
  await term.see("cancelled by you");
  await until(() => !/Ralph iteration|esc to interrupt/.test(flat(term)));
  expect(await project.status()).toMatchObject({ status: "cancelled", iteration: 2 });
});

test("--max-cost counts from the loop's start, also after /clear", async () => {
  const project = new Project();
  const model = await install(project, "claude", ({ index }) => (index % 2 ? { bash: `touch ${index}` } : "Working"));
  const term = await open(project);
  await term.type("/clear");
  await term.type("Hello");
  await term.see("Working");
  await term.type("/ralph-loop Work --max-cost 0.002");
  await term.see("reached --max-cost");
  const costs = (await project.events("spent")).map(({ cost }) => cost);
  expect(costs.length).toBe((model.requests.length - 1) / 2);
  expect(costs[0]).toBeCloseTo(costs.at(-1), 6);
});

describe("--reinject fresh", () => {
  test("under a Team login, each iteration begins from what was said before the loop, in a plan too", async () => {
    const project = new Project({ "prd.json": plan(story("A"), story("B")) });
    const script = ["Hi", "Ready", { bash: "echo SECRET-A > a" }, `Did A\n${DONE}`, { bash: "touch b" }, "Half", DONE];
    const model = await install(project, "claude", script);
    subscribe(project);
    project.env.CLAUDE_CODE_SUBSCRIPTION_TYPE = "team";
    const term = await open(project);
    await term.type("We use tabs");
    await term.see("Hi");
    await term.type("/ralph-loop --prd prd.json --reinject fresh");
    await term.see("Every story passes");

    expect(model.requests).toHaveLength(7);
    const last = model.requests[6].text;
    expect(last).toContain("We use tabs");
    expect(last).toMatch(/Your story: B.*The previous agent's closing words:\n```\nHalf/s);
    expect(last).not.toMatch(/SECRET-A|touch b|iteration [12] of/);
    expect(flat(term)).toMatch(/Iteration 1 .*Did A .*Iteration 2 .*Half/);
    expect(await project.status()).toMatchObject({ status: "completed", iteration: 3 });
  });

  test("a typed message is kept as a note, and spends no iteration", async () => {
    const project = new Project();
    const script = ["Ready", "Working", "I will", DONE];
    const model = await install(project, "claude", async ({ index }) => {
      if (index === 1) await until(async () => (await project.events("steered")).length);
      return script[index];
    });
    const term = await open(project);
    await term.type(FRESH);
    await until(() => model.requests.length > 1);
    await term.type("call it router.js");
    await term.see("completed");
    expect(model.requests[3].text).toContain("- call it router.js");
    expect(model.requests[3].text).toContain("- (To that, the agent said: I will)");
    expect(await project.status()).toMatchObject({ iteration: 2 });
  });

  test("an API error and a usage limit are waited out, and /cancel-ralph sends no more prompts", async () => {
    const project = new Project();
    const script = [{ status: 500 }, "Ready", undefined, "One", { bash: HOLD }, "Two"];
    const model = await install(project, "claude", ({ index }) => script[index] ?? usageLimit(2));
    subscribe(project);
    const term = await open(project);
    await term.type(FRESH);
    await until(
      () => model.requests.length > 4,
      () => term.screen(),
      60_000,
    );
    expect(model.requests[4].text).not.toContain("iteration 1 of");
    await term.type("/cancel-ralph");
    project.write("../aside/go", "");
    await term.see("cancelled by you");
    await until(() => !flat(term).includes("esc to interrupt"));
    expect(model.requests).toHaveLength(6);
    expect((await project.status()).status).toBe("cancelled");
  });

  test("Esc pauses it, and it goes on after claude --continue", async () => {
    const project = new Project();
    const model = await install(project, "claude", ["Ready", "One", { bash: "echo STALE" }, HANG, "Ready", DONE]);
    const first = await open(project);
    await first.type(FRESH);
    await until(() => model.requests.length > 3);
    first.key("Escape");
    await until(async () => (await project.status()).status === "paused");
    await first.close();

    const second = await open(project, "--continue");
    await second.type("/ralph-resume");
    await second.see("completed");
    expect(model.requests).toHaveLength(6);
    expect(model.requests[5].text).not.toMatch(/STALE|iteration 1 of/);
    expect(await project.status()).toMatchObject({ iteration: 2 });
  });
});

describe("in every session", () => {
  test("a correction that is typed in a turn wins over the task from then on", async () => {
    const project = new Project();
    const model = await install(project, "claude", [{ bash: HOLD }, "Working", DONE]);
    const term = await open(project);
    await term.type("/ralph-loop Write routes.js --completion-promise COMPLETE");
    await until(() => model.requests.length);
    await term.type("call it router.js");
    await until(async () => (await project.events("host")).some(({ memory }) => memory.spokenIn));
    project.write("../aside/go", "");
    await term.see("completed");
    expect(model.requests[2].text).toContain("What the user has said since the loop began wins over the task");
  });

  test("a message that is typed while a job is waited for arrives at once, and spends no iteration", async () => {
    const project = new Project();
    const job = { tool: "Bash", input: { command: HOLD, run_in_background: true } };
    const model = await install(project, "claude", [job, "Waiting", "Seconds it is", DONE]);
    const term = await open(project);
    await term.type("/ralph-loop Build --completion-promise COMPLETE");
    await until(async () => model.requests.length && (await project.events("waiting")).length);
    await term.type("use seconds");
    await term.see("completed: ");
    expect(model.requests[2].text).toContain("use seconds");
    expect(await project.status()).toMatchObject({ iteration: 1 });
  });

  test("after /ralph stop, a command that ends does not wake the agent", async () => {
    const project = new Project();
    const job = { tool: "Bash", input: { command: HOLD, run_in_background: true } };
    const model = await install(project, "claude", [job, HANG, "Woken"]);
    const term = await open(project);
    await term.type("/ralph-loop Build");
    await until(() => model.requests.length > 1);
    await term.type("/ralph stop");
    await term.see("cancelled by you");
    project.write("../aside/go", "");
    await term.see("the agent was not woken");
    expect(model.requests).toHaveLength(2);
  });

  test("a monitor is waited for, event by event", async () => {
    const project = new Project();
    const command = `${HOLD}; echo first; until test -f $ASIDE/end; do sleep 0.1; done`;
    const monitor = {
      tool: "Monitor",
      input: { description: "the deploy", command, timeout_ms: 60_000, persistent: false },
    };
    const model = await install(project, "claude", [monitor, "Waiting", "Still waiting", DONE]);
    const term = await open(project, "--allowedTools", "Monitor");
    await term.type("/ralph-loop Deploy --completion-promise COMPLETE");
    await until(
      async () => model.requests.length && (await project.events("waiting")).length,
      () => term.screen(),
    );
    project.write("../aside/go", "");
    await until(
      async () => (await project.events("waiting")).length > 1,
      () => term.screen(),
    );
    project.write("../aside/end", "");
    await term.see("completed: ");
    expect(model.requests[2].text).toMatch(/job of yours has reported:.*first/s);
    expect(await project.status()).toMatchObject({ iteration: 1 });
  });

  test("the agent may not leave for a worktree, and the loss of the loop's own is said", async () => {
    const project = new Project();
    const enter = { tool: "EnterWorktree", input: { name: "side" } };
    const leave = { tool: "ExitWorktree", input: { action: "remove", discard_changes: true } };
    const remove = { bash: "git worktree remove -f -f ." };
    const model = await install(project, "claude", [enter, DONE, enter, "Entered", leave, remove, "Gone"]);
    const term = await open(project);
    await term.type("/ralph-loop Work --completion-promise COMPLETE");
    await term.see("completed");
    expect(model.requests[1].text).toContain("This loop checks only the files in");

    await term.type("Use a worktree");
    await term.see("Entered");
    await term.type("/ralph-loop Work there");
    await term.see("its folder has been removed");
    expect(model.requests[5].text).toContain("so work there and stay there");
    expect((await project.status()).reason).toMatch(/^its folder has been removed: .*side$/);
  });

  test("--notify outlives the session's end", async () => {
    const project = new Project();
    const model = await install(project, "claude", [HANG]);
    const term = await open(project);
    await term.type(`/ralph-loop Work --notify 'sleep 3; echo "$RALPH_STATUS" > $ASIDE/told'`);
    await until(() => model.requests.length);
    await term.interrupt();
    await term.type("/exit");
    await until(() => project.has("../aside/told") && project.read("../aside/told"));
    expect(project.read("../aside/told")).toBe("paused\n");
  });

  test("running out of usage credits is a wait until they reset", async () => {
    const project = new Project();
    const { headers, ...limit } = usageLimit(3600, "overage");
    const prefix = "anthropic-ratelimit-unified-overage";
    const overage = {
      [`${prefix}-status`]: "rejected",
      [`${prefix}-disabled-reason`]: "out_of_credits",
      [`${prefix}-reset`]: headers["anthropic-ratelimit-unified-reset"],
    };
    await install(project, "claude", [{ ...limit, headers: { ...headers, ...overage } }]);
    subscribe(project);
    const term = await open(project);
    await term.type("/ralph-loop Work");
    await term.see("waiting until");
    await term.type("/ralph stop");
    await term.see("cancelled by you");
    expect(flat(term)).not.toContain("no answer came back");
    expect((await project.events("waiting"))[0].reason).toContain("out of usage credits");
  });
});
