import { ADAPTERS, agentFrom, workersOf } from "../agents/roster.ts";
import { ownVersion } from "../common/build.ts";
import { messageOf, orUndefined } from "../common/errors.ts";
import { oneLine } from "../common/text.ts";
import { signingFlags } from "../git/commits.ts";
import { git } from "../git/git.ts";
import { findRepo } from "../git/repo.ts";
import { sandboxProblem } from "../process/sandbox.ts";
import { spawnCommand } from "../process/spawn.ts";
import { isOlder, oldGitProblem, versionOf } from "../process/version.ts";
import { which } from "../process/which.ts";
import { isInterrupted } from "../state/events.ts";
import { enabledPlugins, installedVersions, officialPlugin } from "../store/official.ts";
import { currentStatus, isWaiting, runsAround, unownedStateFilesIn } from "../store/runs.ts";
import { projectDefaults } from "../store/settings.ts";
import type { Action } from "./command.ts";
import { print } from "./terminal.ts";

/** ✗ stops every loop; ! is worth knowing. */
type Finding = [sign: "✓" | "!" | "✗", text: string];

export const doctor: Action = async ({ dir }) => {
  const findings: Finding[] = [
    // An older one is refused before this code is loaded.
    ["✓", `Node ${process.versions.node}`],
    await gitItself(dir),
    ...(await signing(dir)),
    ...(await agents(dir)),
    ...plugins(dir),
    settings(dir),
    ...loops(dir),
    await sandbox(),
  ];
  print(...findings.map((finding) => finding.join(" ")));
  return findings.some(([sign]) => sign === "✗") ? 1 : 0;
};

async function gitItself(dir: string): Promise<Finding> {
  const version = await versionOf("git", dir);
  if (!version) return ["!", "git is missing, so there are no checkpoints or plans. Install git."];
  const problem = oldGitProblem(version);
  if (problem) return ["✗", problem];
  return findRepo(dir)
    ? ["✓", version]
    : ["!", `${version}, but this folder is no repository, so there are no checkpoints or plans. Type: git init`];
}

async function signing(dir: string): Promise<Finding[]> {
  const repo = which("git") && findRepo(dir);
  const flags = repo ? await signingFlags(repo) : [];
  if (!repo || !flags.length) return [];
  const args = ["commit-tree", ...flags, "-m", "A trial", await git(repo, ["mktree"], { input: "" })];
  const { code } = await spawnCommand({ file: "git", args }, { cwd: dir, timeoutMs: 20_000, onOutput() {} });
  const fix = "Unlock your signing key, or type: git config commit.gpgSign false";
  return [
    code === 0
      ? ["✓", "Commits can be signed"]
      : ["!", `A commit cannot be signed unattended, which a plan and --worktree need. ${fix}`],
  ];
}

/** Those that are installed, and those that a loop here would need. */
async function agents(dir: string): Promise<Finding[]> {
  const defaults = orUndefined(() => projectDefaults(dir)) ?? {};
  const reviewers = defaults.reviewer ? [agentFrom(defaults.reviewer)] : [];
  const inUse = [...workersOf(defaults), ...reviewers].map(({ name }) => name);
  const found = await Promise.all(
    Object.entries(ADAPTERS).map(async ([name, adapter]) => ({ name, adapter, version: await versionOf(name, dir) })),
  );
  const lines = found.flatMap(({ name, adapter, version }): Finding[] => {
    const missing = `${name} is not installed, or does not start. To use it: ${adapter.install}`;
    if (!version) return inUse.includes(name) ? [["!", missing]] : [];
    if (name === "claude" && inUse.includes(name) && isOlder(version, "2.1.139"))
      return [["!", `claude ${version} is too old for the plugin, which needs 2.1.139. Type: claude update`]];
    return [["✓", version.startsWith(name) ? version : `${name} ${version}`]];
  });
  if (defaults.agent_command || found.some((agent) => agent.version)) return lines;
  const names = Object.keys(ADAPTERS).join(", ");
  return [...lines, ["✗", `No agent is installed. Install one of ${names}, or use --agent-command.`]];
}

function plugins(dir: string): Finding[] {
  const enabled = enabledPlugins(dir);
  const others = enabled.filter((name) => /ralph/i.test(name.split("@")[0] ?? "") && name !== "ralph@ralph");
  const clash = (name: string) =>
    name === officialPlugin(dir)
      ? "is enabled too"
      : "is another Ralph plugin, and may take our commands or our state file";
  return [
    enabled.includes("ralph@ralph")
      ? installedPlugin()
      : [
          "!",
          "The plugin is not enabled in Claude Code. In a clone of Ralph, type: claude plugin marketplace add ./ && claude plugin install ralph@ralph",
        ],
    ...others.map((name): Finding => ["!", `${name} ${clash(name)}. Type: claude plugin disable ${name}`]),
  ];
}

function installedPlugin(): Finding {
  const versions = installedVersions("ralph@ralph");
  if (!versions.length || versions.includes(ownVersion())) return ["✓", "The plugin is installed in Claude Code"];
  const plugin = "claude plugin marketplace update ralph && claude plugin update ralph@ralph";
  return [
    "!",
    `The plugin is ${oneLine(versions.join(", "))}, and this command is ${ownVersion()}. To update the plugin, type: ${plugin}. To update the command, type npm install -g . in a clone of Ralph, or take a new alias from /ralph-help`,
  ];
}

function settings(dir: string): Finding {
  try {
    return ["✓", Object.keys(projectDefaults(dir)).length ? ".claude/ralph.yaml is valid" : "No project defaults"];
  } catch (error) {
    return ["✗", messageOf(error)];
  }
}

function loops(dir: string): Finding[] {
  const waiting = runsAround(dir)
    .filter(isWaiting)
    .map((loop): Finding => {
      const current = currentStatus(loop);
      const state = isInterrupted(current) ? "interrupted" : current.status;
      const { id } = loop.run;
      const fix = `Type: ralph resume --run ${id}, or ralph cancel --run ${id}`;
      return ["!", `Loop ${id} is waiting (${state}: ${oneLine(current.reason)}). ${fix}`];
    });
  const strays = unownedStateFilesIn(dir).map(
    ({ path, found }): Finding => [
      "!",
      found.problem ?? `${path} is stale: no run owns it. Delete it, or adopt it with: ralph resume`,
    ],
  );
  return waiting.length || strays.length ? [...waiting, ...strays] : [["✓", "No loop is left waiting"]];
}

async function sandbox(): Promise<Finding> {
  const problem = await sandboxProblem();
  return problem ? ["!", `--sandbox cannot start: ${problem}. Fix that, or use --wrap.`] : ["✓", "The sandbox starts"];
}
