// Vitest's global setup. Every test has a new HOME, where Ralph would compile its bundle each time that it starts.
// So the code cache is made once here, and each project gets a copy.
import { rmSync } from "node:fs";
import { CLAIM, CODE_CACHE, cleanUp, DONE, Project, plan, story } from "./project.ts";
import { Session } from "./session.ts";

/** A cache holds only the functions that have run, so this does a little of much: a plan, a check and its proof. */
export async function setup() {
  const files = { "prd.json": plan(story("A"), story("B")), "test/a.sh": "true\n" };
  const check = "sh test/a.sh";
  const project = new Project(files);
  const agent = project.agent(`touch $STORY.sh; echo true >> test/a.sh; ${CLAIM}`);
  await project.ralph("run", agent, "--verify", check, "--worktree", "--parallel", "2");

  const session = new Session(project);
  await session.command("ralph-loop", `Go --prd prd.json --verify "${check}"`);
  project.write("A.sh", "");
  await session.stop(DONE);

  // The proof's copy of the project is kept there too.
  rmSync(project.path(`${CODE_CACHE}/checkouts`), { recursive: true, force: true });
  if (project.has(CODE_CACHE)) process.env.RALPH_TEST_CODE_CACHE = project.path(CODE_CACHE);
  return cleanUp;
}
