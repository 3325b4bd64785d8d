import { defineConfig } from "vitest/config";
import { BaseSequencer } from "vitest/node";
import { THOROUGH } from "./test/support/thorough.ts";

const shared = { testTimeout: 90_000, hookTimeout: 60_000, setupFiles: ["test/support/setup.ts"] };
const sharesProcesses = process.platform === "linux" && !THOROUGH && !process.env.RALPH_OWN_PROCESSES;
const agents = "test/hosts/{agents,mod,oldest}.test.ts";
const runners = ["test/hosts/runners.test.ts", "test/hosts/toolchains/*.test.ts"];

/** Short files that take long. Vitest would start them last, and leave the other core idle at the end. */
const SLOW = /\/test\/(process|portable|docs|hardening|hosts|cli)\//;

class SlowFirst extends BaseSequencer {
  async sort(files) {
    const rank = ({ moduleId }) => (SLOW.test(moduleId) ? 0 : 1);
    return (await super.sort(files)).toSorted((a, b) => rank(a) - rank(b));
  }
}

export default defineConfig({
  test: {
    // Most tests wait on other processes.
    maxWorkers: 6,
    sequence: { sequencer: SlowFirst },
    projects: [
      {
        test: {
          ...shared,
          name: "main",
          globalSetup: ["test/support/memory.ts", "test/support/code-cache.ts"],
          env: { RALPH_TEST_RESIDENT: sharesProcesses ? "1" : "" },
          // A new worker for each file would load Vitest and the source again.
          isolate: false,
          include: ["test/**/*.test.ts"],
          exclude: [agents, ...runners, "**/node_modules/**"],
        },
      },
      { test: { ...shared, name: "agents", include: [agents] } },
      { test: { ...shared, name: "runners", globalSetup: "test/support/code-cache.ts", include: runners } },
    ],
  },
});
