import { test } from "vitest";
import { which } from "../../src/process/which.ts";

/** `test`, where the system has a program. Elsewhere the test is skipped, except in CI, where it fails. */
export function needs(program) {
  if (which(program) || process.env.CI) return test;
  console.warn(`Skipping the tests that need ${program}, which is not on PATH.`);
  return test.skip;
}
