import assert from "node:assert/strict";
import { pathToFileURL } from "node:url";
import { git } from "../../src/git/git.ts";
import { findRepo } from "../../src/git/repo.ts";
import { snapshotTree } from "../../src/git/snapshot.ts";
import { which } from "../../src/process/which.ts";
import { install } from "../../test/hosts/install.ts";
import { browserPage, closeBrowser } from "../../test/support/browser.ts";
import { CLAIM, onCleanUp, Project, plan, RALPH, story } from "../../test/support/project.ts";
import { median, node, nodeWithPeak, race, ratio, report } from "./measure.ts";

const WRITER = ["--agent-command", "echo $$ > work"];

/** The time from each iteration's start to the next. */
async function iterationTimes(project: Project): Promise<number[]> {
  const starts: number[] = (await project.events("iteration-started")).map((event: { at: string }) =>
    Date.parse(event.at),
  );
  return starts.slice(1).map((time, at) => time - (starts[at] ?? 0));
}

export async function checkpoint(): Promise<void> {
  const project = new Project(
    Object.fromEntries(Array.from({ length: 50_000 }, (_, at) => [`d${at % 500}/f${at}`, `${at}`])),
  );
  // Git reads files again while they are as new as the index.
  project.sh("git gc -q; sleep 2; touch README.md; git status");
  const repo = findRepo(project.dir);
  assert(repo);
  let count = 0;
  const take = async () => {
    project.write("d1/f1", `${count++}`);
    const { tree } = await snapshotTree(repo, project.path("../aside/index"));
    await git(repo, ["update-ref", `refs/ralph/bench/${tree}`, tree]);
  };
  await take();
  ratio("checkpoint / git status, 50,000 files", await race(21, take, () => git(repo, ["status"])), { most: 2 });
}

export async function runner(): Promise<void> {
  const project = new Project();
  assert.equal(node(project, [RALPH, "run", "Work", ...WRITER, "--max-iterations", "1000"]).status, 1);
  const times = await iterationTimes(project);
  report("runner, an iteration with its checkpoint", median(times), "ms", { most: 60 });
  ratio("runner, last 100 of 1,000 iterations / first 100", [median(times.slice(-100)), median(times.slice(0, 100))], {
    most: 1.25,
  });
  const { ms, stdout } = node(project, [RALPH, "report"]);
  report("report of 1,000 iterations, writing", ms, "ms");
  if (!which("chromium")) return console.log("skip opening the report: chromium is not on PATH");
  onCleanUp(closeBrowser);
  const page = await browserPage();
  const [load = 0] = await race(3, () => page.goto(pathToFileURL(stdout.trim()).href));
  report("report of 1,000 iterations, opening in Chromium", load, "ms");
}

export async function realAgent(): Promise<void> {
  const project = new Project();
  await install(project, "claude", ({ index }: { index: number }) =>
    index % 2 ? "Working" : { bash: `echo ${index} > work` },
  );
  const claude = "claude -p --output-format stream-json --verbose --permission-mode acceptEdits";
  const shell = () => project.spawn("sh", ["-c", `for i in $(seq 20); do echo Work | ${claude}; done`]).done;
  const ours = async () => assert.equal((await project.ralph("run", "Work", "--max-iterations", "20")).code, 1);
  ratio("runner / shell loop, 20 iterations of Claude Code", await race(11, ours, shell), { most: 1.15 });
}

export async function floods(): Promise<void> {
  const project = new Project();
  const run = (...args: string[]) => nodeWithPeak(project, [RALPH, "run", "Work", "--max-iterations", "1", ...args]).mb;
  const gigabyte = "head -c 1000000000";
  report("runner's memory, an agent prints 1 GB", run("--agent-command", `yes 'some words' | ${gigabyte}`), "MB", {
    most: 150,
  });
  const event = JSON.stringify({
    type: "assistant",
    message: { id: "m", content: [{ type: "text", text: "x".repeat(900) }] },
  });
  project.write("../bin/claude", `#!/bin/sh\nyes '${event}' | ${gigabyte}`, 0o755);
  report("runner's memory, 1 GB of events", run(), "MB", { most: 150 });
  project.write("../bin/claude", `#!/bin/sh\n${gigabyte} /dev/zero`, 0o755);
  report("runner's memory, 1 GB on one line", run(), "MB", { most: 150 });
  report("runner's memory, a check prints 500 MB", run(...WRITER, "--verify", "head -c 500000000 /dev/zero"), "MB", {
    most: 150,
  });
}

const planned = (count: number) =>
  new Project({
    "prd.json": plan(
      ...Array.from({ length: count }, (_, at) => story(`S${at}`, { description: "words ".repeat(30) })),
    ),
  });
const work = `touch "$$"; ${CLAIM}`;
const run = (project: Project, ...args: string[]) => node(project, [RALPH, "run", "--yolo", ...args]);

export async function parallel(): Promise<void> {
  const eight = (parallel: string) => {
    const { ms, status } = run(planned(8), "--agent-command", `sleep 5; ${work}`, "--parallel", parallel);
    assert.equal(status, 0);
    return ms;
  };
  ratio("8 stories of 5 s, --parallel 1 / --parallel 4", [eight("1"), eight("4")], { least: 3 });
}

export async function largePlan(): Promise<void> {
  const iteration = (project: Project, ...args: string[]) => {
    run(project, ...args, "--max-iterations", "15");
    return iterationTimes(project).then(median);
  };
  const flagging = ["--agent-command", `sed -i '0,/false/s//true/' prd.json; ${work}`];
  const [large = 0, none = 0] = await race(
    5,
    () => iteration(planned(1000), ...flagging),
    () => iteration(new Project(), "Work", ...WRITER),
  );
  report("a plan of 1,000 stories adds, commit included", large - none, "ms", { most: 100 });
}
