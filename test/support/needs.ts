import { test } from "vitest";
import { which } from "../../src/process/which.ts";
import { useEnvironment } from "./project.ts";

/** The sandbox has a /dev of its own, so it would not see what lies beside a project in /dev/shm. */
const testOnDisk = test.extend({
  disk: [
    // biome-ignore lint/correctness/noEmptyPattern: Vitest reads a fixture's needs from this pattern.
    async ({}, run) => {
      const { RALPH_TEST_MEMORY: _, ...others } = process.env;
      const restore = useEnvironment(others);
      await run();
      restore();
    },
    { auto: true },
  ],
});

/** `test`, where the system has a program. Elsewhere the test is skipped, except in CI, where it fails. */
export function needs(program) {
  if (which(program) || process.env.CI) return program === "bwrap" ? testOnDisk : test;
  console.warn(`Skipping the tests that need ${program}, which is not on PATH.`);
  return test.skip;
}
