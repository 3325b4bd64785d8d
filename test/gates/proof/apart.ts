import { expect } from "vitest";
import { claim, expectOutcome } from "../../support/proof.ts";

/**
 * Wraps a check, so that each run in the project notes the state of all its files, and each run in the copy compares
 * them with that when it ends.
 */
function watched(project, check) {
  const listing = `(cd "$(cat $ASIDE/real)"; find . ../venv ../target -path ./.git -prune -o -path ./.claude -prune -o ! -type d -printf '%p %C@\\n' 2>/dev/null | sort)`;
  project.write("../aside/real", project.dir);
  project.write(
    "../bin/watched",
    `#!/bin/sh\n${check}; code=$?
if test "$PWD" = "$(cat $ASIDE/real)"; then ${listing} > $ASIDE/files; else ${listing} | diff $ASIDE/files - >> $ASIDE/written; fi
exit $code`,
    0o755,
  );
  return ["--verify", "watched"];
}

export async function expectProvedApart(project, work, check) {
  const outcome = await claim(project, work, watched(project, check));
  expectOutcome(outcome, "proved");
  expect(outcome.trials).toContain("witness");
  expect(project.read("../aside/written")).toBe("");
}
