// Nothing that a run starts can hold it up, and nothing that it needs is ended.
import { expect, test } from "vitest";
import { alive, CLAIM, Project, plan, story, until } from "../support/project.ts";

const HANGING_FILTER = `echo '*.dat filter=slow' > .gitattributes; git config filter.slow.clean 'echo $$ >> $ASIDE/pids; exec sleep 1000'; echo x > a.dat`;

test.each([
  ["--max-time", 5, () => {}],
  ["Ctrl-C", 130, (_project, runner) => runner.kill("SIGINT")],
  ["cancel", 8, (project) => project.ralph("cancel")],
])("a git filter that hangs is ended by %s", async (how, code, stop) => {
  const project = new Project();
  const runner = project.start("run", "Go", project.agent(HANGING_FILTER), how === "--max-time" ? [how, "2s"] : []);
  await until(() => project.has("../aside/pids"));
  await stop(project, runner);
  expect((await runner.done).code).toBe(code);
  expect(project.read("../aside/pids").trim().split("\n").filter(alive)).toEqual([]);
});

test("a daemon that one story's check started lives while another's uses it, and is named when it is ended", async () => {
  const check = `test -f A && { sleep 1000 >/dev/null 2>&1 & echo $! > $ASIDE/daemon; until test -f $ASIDE/using; do sleep 0.1; done; }
test -f B -a ! -f A && { until test -s $ASIDE/daemon; do sleep 0.1; done; touch $ASIDE/using; sleep 1.5; kill -0 $(cat $ASIDE/daemon) && touch $ASIDE/lived; }; true`;
  const project = new Project({ "prd.json": plan(story("A"), story("B")), "check.sh": check });
  const { stdout } = await project.ralph(
    "run",
    project.agent(`touch $STORY; ${CLAIM}`),
    "--verify",
    "sh check.sh",
    "--parallel=2",
  );
  expect(project.has("../aside/lived")).toBe(true);
  expect(alive(project.read("../aside/daemon"))).toBe(false);
  expect(stdout).toContain("Ended what `sh check.sh` left running: sleep");
});

test("git's own gc is left to finish", async () => {
  const project = new Project();
  project.write("../aside/pack", "#!/bin/sh\necho $$ > $ASIDE/gc; sleep 2; touch $ASIDE/finished; exit 1", 0o755);
  project.sh(
    "cp $ASIDE/pack .git/hooks/pre-auto-gc; git repack -q; git commit -q --allow-empty -m more; git repack -q",
  );
  const gc =
    "setsid git -c gc.auto=1 -c gc.autoPackLimit=1 gc --auto >/dev/null 2>&1 & until test -f $ASIDE/gc; do sleep 0.05; done";
  await project.ralph("run", "Go", project.agent(`${gc}; ${CLAIM}`));
  expect(await until(() => project.has("../aside/finished"), "the gc", 5000)).toBe(true);
});
