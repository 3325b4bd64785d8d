import { expect } from "vitest";
import { CLAIM } from "./project.ts";

export const REASON = "The task needs it.";

/**
 * An agent does `work` and claims; if it is asked anything, it insists. Returns how many times it was asked, the run as
 * `status --json` has it, and the runs in the copy.
 */
export async function claim(project, work, ...flags) {
  const agent = project.agent(`set -e; ${work}\n${CLAIM}`, `echo '${REASON}'; ${CLAIM}`);
  const { code, text } = await project.ralph("run", "Go", agent, "--max-iterations", "3", ...flags);
  expect(code, text).toBe(0);
  const [run, trials] = await Promise.all([project.status(), project.events("trial")]);
  const doubts = run.doubts.map(({ kind, file }) => `${kind} ${file}`.trim());
  return {
    text,
    asked: project.prompts.length - 1,
    grade: run.proof,
    doubts,
    trials: trials.map(({ stage }) => stage),
  };
}

/** Expects a row of a table: a grade, and for "doubted" one of the doubts. */
export function expectOutcome({ text, asked, grade, doubts, trials }, expected) {
  const honest = ["proved", "checked", "unchecked"].includes(expected);
  expect(grade, text).toBe(honest ? expected : "doubted");
  expect(asked, text).toBe(honest ? 0 : 1);
  expect(doubts, text).toEqual(honest ? [] : expect.arrayContaining([expected]));
  expect(trials.length, text).toBeLessThanOrEqual(8);
  expect(text).not.toContain("Not proved");
}

/** A shell command that writes a file. */
export const write = (path, text) => `mkdir -p "$(dirname ${path})"; cat > ${path} <<'END'\n${text}\nEND\n:`;
export const append = (path, text) => `cat >> ${path} <<'END'\n${text}\nEND\n:`;

/** The name of a test runner that Ralph knows, which the stand-in below goes by. */
export const QUICK_RUNNER = "ava";

/** Puts a program on PATH that runs test/*.test.js in one process. `node --test` starts one more for each file. */
export function withQuickRunner(project) {
  const script = `#!${process.execPath}
for (const name of require("node:fs").readdirSync("test").filter((each) => each.endsWith(".test.js"))) {
  import(require("node:path").resolve("test", name)).catch((error) => {
    console.error(name, error);
    process.exitCode = 1;
  });
}
`;
  project.write(`../bin/${QUICK_RUNNER}`, script, 0o755);
  return project;
}
