import { expect, test } from "vitest";
import { isOlder } from "../../src/process/version.ts";

test.each([
  ["git version 2.9.5", "2.27", true],
  ["git version 2.27.0.windows.1", "2.27", false],
  ["2.1.138 (Claude Code)", "2.1.139", true],
  ["3.0", "2.1.139", false],
  ["(version unknown)", "2.27", false],
])("%s is older than %s: %s", (version, minimum, expected) => {
  expect(isOlder(version, minimum)).toBe(expected);
});
