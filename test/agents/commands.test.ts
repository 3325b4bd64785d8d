import { expect, test } from "vitest";
import { ADAPTERS } from "../../src/agents/roster.ts";

const commandOf = (name, request) =>
  ADAPTERS[name].command({ access: "edit", allow: [], args: [], gitDirs: [], folder: "/run", ...request });

test.each([
  ["1.19.5", "--pure", "OPENCODE_PERMISSION"],
  ["opencode v2.2.5", "--standalone", "OPENCODE_CONFIG_CONTENT"],
  [undefined, "--standalone", "OPENCODE_CONFIG_CONTENT"],
])("a reviewer whose opencode says %s gets %s, and its limits in %s", (version, flag, variable) => {
  const { args, env } = commandOf("opencode", { version, access: "read" });
  expect(args.at(-1)).toBe(flag);
  expect(env[variable]).toContain('"*":"deny"');
});

test("opencode 2 keeps out of its background service under --yolo too", () => {
  expect(commandOf("opencode", { version: "2.2.5", access: "all" }).args).toContain("--standalone");
});

test("copilot is not given all of git stash for the sake of git stash list", () => {
  const { args } = commandOf("copilot", { allow: ["git stash list", "CI=1 npm run lint"] });
  expect(args.filter((arg) => arg.startsWith("--allow-tool=shell"))).toEqual([
    "--allow-tool=shell(npm)",
    "--allow-tool=shell(npm run)",
  ]);
});

test.each([
  ["copilot", "--deny-tool=shell(make deploy:*)"],
  ["qwen", "run_shell_command(make * deploy*)"],
])("%s is not denied what the user has allowed by name", (name, denial) => {
  const deny = ["make * deploy*"];
  expect(commandOf(name, { deny, allow: ["make test"] }).args).toContain(denial);
  expect(commandOf(name, { deny, allow: ["make test", "make deploy"] }).args).not.toContain(denial);
});
