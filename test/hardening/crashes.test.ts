import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { needs } from "../support/needs.ts";
import { CLAIM, DONE, HOOK, Project, plan, RALPH, STATE, story, until } from "../support/project.ts";
import { Session } from "../support/session.ts";
import { THOROUGH } from "../support/thorough.ts";

const points = (seed, quick, all) =>
  fc
    .sample(fc.noBias(fc.integer({ min: 0, max: 999 })), { seed, numRuns: THOROUGH ? all : quick })
    .map((point) => point / 1000);

const IDS = ["A", "B", "C"];
const WORK = `echo $STORY > $STORY; sed -i s/false/true/ prd.json; ${CLAIM}`;
const planned = () => new Project({ "prd.json": plan(...IDS.map((id) => story(id, { verify: [`test -s ${id}`] }))) });

function expectFinished(project) {
  expect(project.sh("git log --format=%s main..HEAD | grep ^feat | sort")).toBe(
    IDS.map((id) => `feat: ${id} - Title of ${id}`).join("\n"),
  );
  expect(project.sh("cat A B C")).toBe("A\nB\nC");
  expect(project.sh("git status --porcelain")).toBe("");
  expect(project.read("prd.json")).not.toContain("false");
}

/** How long an undisturbed run takes on this machine, so that the points cover all of it. */
const spans = new Map();
async function spanOf(name, action) {
  if (!spans.has(name)) spans.set(name, await action());
  return spans.get(name);
}

async function begin(project, flags) {
  const runner = project.start("run", "The prompt", "--prd", "prd.json", project.agent(WORK), flags);
  await until(() => project.has(STATE) || runner.exitCode !== null, "the start", 30_000);
  return { runner, began: Date.now() };
}

test.each([...points(1, 2, 70).map((point) => [point, "1"]), ...points(2, 2, 60).map((point) => [point, "3"])])(
  "the runner killed at %f of its run, with --parallel %s",
  async (point, parallel) => {
    const flags = ["--parallel", parallel];
    const span = await spanOf(parallel, async () => {
      const { runner, began } = await begin(planned(), flags);
      await runner.done;
      return Date.now() - began;
    });
    const project = planned();
    const { runner } = await begin(project, flags);
    await sleep(point * span);
    runner.kill("SIGKILL");
    await runner.done;
    expect((await project.ralph("plan")).code).toBe(0);
    if ((await project.status()).status !== "completed") {
      const { code, text } = await project.ralph("resume");
      expect(code, text).toBe(0);
    }
    expectFinished(project);
    expect(project.prompts.at(-1)).toMatch(/^The prompt/);
    expect(project.prompts.length).toBeLessThanOrEqual(IDS.length + Number(parallel));
    expect(project.sh("git worktree list").split("\n")).toHaveLength(1);
  },
);

test.each(points(3, 2, 70))("the hook killed at %f of a boundary", async (point) => {
  const project = planned();
  const session = new Session(project);
  const work = ({ sent }) => {
    expect(sent).toContain("The prompt\n\n---\n");
    const [, id] = /Your story: (\w+)/.exec(sent);
    project.write(id, `${id}\n`);
  };
  work(await session.command("ralph-loop", "The prompt --prd prd.json"));
  const began = Date.now();
  work(await session.stop(DONE));
  const span = Date.now() - began;
  const hook = session.start("Stop", { last_assistant_message: DONE });
  await sleep(point * span);
  hook.kill("SIGKILL");
  await hook.done;
  expect((await project.ralph("plan")).code).toBe(0);
  for (let answer = await session.command("ralph-resume"); answer.sent; answer = await session.stop(DONE)) work(answer);
  expect((await project.status()).status).toBe("completed");
  expectFinished(project);
});

/** Runs a script with the project on a 4 MB disk of its own, then copies the project back. */
function onSmallDisk(project, script, pages) {
  const fill = `head -c ${pages * 4096} /dev/zero > ../spare; cat /dev/zero > ../filler 2>/dev/null; rm ../spare`;
  project.write("../bin/fill", `#!/bin/sh\n${fill}\n`, 0o755);
  const disk = project.path("../disk");
  const all = `cp -a . ${disk}/p; cd ${disk}/p; ${script}; rm -r "$OLDPWD"; cp -a . "$OLDPWD"`;
  project.sh(`mkdir ${disk}`);
  return project.spawn("bwrap", ["--dev-bind", "/", "/", "--size", "4194304", "--tmpfs", disk, "sh", "-c", all]).done;
}

const FREE_PAGES = THOROUGH ? Array.from({ length: 30 }, (_, pages) => pages) : [0, 12];

needs("bwrap").each(FREE_PAGES)("the runner on a disk with %i pages left", async (pages) => {
  const project = planned();
  project.agent(WORK, `${WORK}; fill`, WORK);
  const ralph = `node '${RALPH}'`;
  const script = `${ralph} run "The prompt" --prd prd.json --agent-command agent; ${ralph} status && ${ralph} plan && echo OPENS; rm ../filler; ${ralph} resume`;
  const { text } = await onSmallDisk(project, script, pages);
  expect(text).toContain("OPENS");
  if (!pages) expect(text).toContain("the disk is full");
  expect((await project.status()).status, text).toBe("completed");
  expectFinished(project);
});

needs("bwrap").each(FREE_PAGES)("the hook on a disk with %i pages left", async (pages) => {
  const project = new Project();
  const hook = (payload) => `echo '${JSON.stringify({ session_id: "s", ...payload })}' | node '${HOOK}'`;
  const command = (name, args) =>
    hook({ hook_event_name: "UserPromptExpansion", command_name: `ralph:${name}`, command_args: args });
  const stop = hook({ last_assistant_message: "Working" });
  const script = `${command("ralph-loop", "The prompt")} >/dev/null; echo mine > work; fill; ${stop}; echo; rm ../filler; ${command("ralph-resume", "")}`;
  const [stopped, resumed] = (await onSmallDisk(project, script, pages)).stdout.split("\n");
  expect(stopped).toMatch(/disk is full|"decision":"block"/);
  expect(resumed).toContain("The prompt\\n\\n---");
  expect(project.read("work")).toBe("mine\n");
  expect(project.read(STATE).endsWith("\nThe prompt\n")).toBe(true);
});
