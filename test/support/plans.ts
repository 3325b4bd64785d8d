import { expect } from "vitest";
import { CLAIM, Project, plan, RALPH, story } from "./project.ts";

export const WORK = `touch $STORY; ${CLAIM}`;
export const BLOCKED = "echo '<promise>BLOCKED - no key</promise>'";
/** For an agent's step: the run pauses when the iteration ends. */
export const PAUSE = `(cd "$RALPH_ROOT"; node '${RALPH}' pause >/dev/null)`;
/** Holds an agent until two have been called. */
export const MEET = "until test -d $ASIDE/call-2; do sleep 0.05; done";
export const LINES = "1\n2\n3\n4\n5\n6\n7\n8\n9\n";

/** A project whose plan has a story for each letter. */
export const planned = (ids, more) => new Project({ "prd.json": plan(...[...ids].map((id) => story(id))), ...more });
export const runPlan = (project, steps, ...flags) => project.ralph("run", "--yolo", project.agent(...steps), ...flags);

export const subjects = (project, range = "main..ralph/demo") =>
  project.sh(`git log --reverse --format=%s ${range}`).split("\n").filter(Boolean);
export const feat = (id) => `feat: ${id} - Title of ${id}`;

/** Gives a project a remote, and returns a command by which a teammate pushes a file to one of its branches. */
export function withRemote(project) {
  project.sh(
    "git init -q --bare ../remote; git remote add origin ../remote; git push -q origin main; git clone -q ../remote ../mate",
  );
  const mate = project.path("../mate");
  return (file, branch = "main") =>
    `(cd ${mate}; git fetch -q; git checkout -q ${branch}; echo theirs > ${file}; git add -A; git commit -qm "Add ${file}"; git push -q)`;
}

/** Expects that a gate failed on the way, and that the summary and the report of the completed run do not show it. */
export async function expectFailureForgotten(project) {
  expect((await project.events("gate")).some((gate) => !gate.ok)).toBe(true);
  for (const view of [["status"], ["report", "--markdown"]]) {
    const { stdout } = await project.ralph(view);
    expect(stdout).toMatch(/completed/i);
    expect(stdout).not.toContain("✗");
  }
}
