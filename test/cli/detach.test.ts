import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { needs } from "../support/needs.ts";
import { BLOCKED } from "../support/plans.ts";
import { Project, RALPH, until } from "../support/project.ts";
import { FIX, RUN } from "../support/worktree.ts";

const HELD = `touch $ASIDE/began; until test -f $ASIDE/go; do sleep 0.05; done; ${FIX}`;
const reaches = (project, status) => until(async () => (await project.status()).status === status);

test("run and resume return once the run has started, and it goes on", async () => {
  const project = new Project();
  const { code, text } = await project.ralph(RUN, "--detach", project.agent(BLOCKED, HELD));
  expect(code).toBe(0);
  expect(text).toContain("ralph log --follow");
  await reaches(project, "blocked");
  await until(async () => (await project.events("delivered")).length);
  expect((await project.ralph("resume", "--detach")).code).toBe(0);
  expect((await project.status()).status).toBe("running");
  project.write("../aside/go", "");
  await until(async () => (await project.events("delivered")).length === 2);
  expect((await project.status()).status).toBe("completed");
});

test("a run that cannot start is refused in the foreground", async () => {
  const project = new Project();
  const { code, text } = await project.ralph(RUN, "--detach", "--branch", "a..b", project.agent(FIX));
  expect(code).toBe(2);
  expect(text).toContain("cannot be a branch's name");
});

test("with no terminal a hang-up is ignored, the machine is kept awake, and sleep spends no limit", async () => {
  const project = new Project();
  project.write("../bin/caffeinate", "#!/bin/sh\ntouch $ASIDE/awake; cat; touch $ASIDE/released\n", 0o755);
  // In sleep the wall clock goes on, and the monotonic one stands still.
  const clock = `const { now } = Date;
    Date.now = () => now() + (require("node:fs").existsSync(process.env.ASIDE + "/slept") ? 3_600_000 : 0);
    globalThis.Date = new Proxy(Date, { construct: (date, args) => new date(...(args.length ? args : [Date.now()])) });`;
  project.write("../clock.cjs", clock);
  project.env.NODE_OPTIONS = `--require ${project.path("../clock.cjs")}`;
  const runner = project.start("run", "Fix", "--max-time", "1m", "--timeout", "1m", project.agent(HELD));
  await until(() => project.has("../aside/began") && project.has("../aside/awake"));
  runner.kill("SIGHUP");
  project.write("../aside/slept", "");
  await until(async () => (await project.events("slept")).length);
  expect(project.has("../aside/released")).toBe(false);
  project.write("../aside/go", "");
  const { code, text } = await runner.done;
  expect(code, text).toBe(0);
  expect((await project.status()).elapsed_ms).toBeLessThan(60_000);
  await until(() => project.has("../aside/released"));
});

needs("tmux").each([
  ["paused", ""],
  ["completed", "nohup"],
])("when its terminal closes, a run is %s, after '%s'", async (status, prefix) => {
  const project = new Project();
  project.agent(HELD);
  project.write("../bin/go", `#!/bin/sh\n${prefix} node '${RALPH}' run Fix --worktree --agent-command agent\n`, 0o755);
  const tmux = `tmux -S ${project.path("../socket")}`;
  project.sh(`${tmux} new-session -d go`);
  await until(() => project.has("../aside/began"));
  project.sh(`${tmux} kill-server`);
  if (prefix) await sleep(500).then(() => project.write("../aside/go", ""));
  await until(async () => (await project.events("delivered")).length);
  expect((await project.status()).status).toBe(status);
});
