import { existsSync, mkdirSync, realpathSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { InputError, orUndefined } from "../common/errors.ts";
import { oneLine } from "../common/text.ts";
import type { Command } from "./shell.ts";
import { spawnCommand } from "./spawn.ts";

export interface Confinement {
  writable: string[];
  /** Inside the writable places, what must stay as it is. Folders end in a slash. */
  readOnly: string[];
  /** Places, each with the writable folder that stands in for it. */
  covers?: [path: string, standIn: string][];
}

const BASE = "--ro-bind / / --dev /dev --proc /proc --unshare-pid --unshare-ipc --cap-drop ALL --die-with-parent".split(
  " ",
);

/** The command inside bubblewrap, where the whole machine is read-only but for the given places. */
export function sandboxed(command: Command, { writable, readOnly, covers = [] }: Confinement): Command {
  const real = (paths: string[]) => paths.flatMap((path) => orUndefined(() => realpathSync(path)) ?? []);
  const mounts = [
    ...real(writable).map((path) => ({ flag: "--bind", path })),
    ...real(readOnly).map((path) => ({ flag: "--ro-bind", path })),
  ];
  // A later mount covers an earlier one, so parents go first.
  const args = mounts.sort((a, b) => a.path.length - b.path.length).flatMap(({ flag, path }) => [flag, path, path]);
  const covered = covers.flatMap(([path, standIn]) => ["--bind", standIn, ...real([path])]);
  return { ...command, file: "bwrap", args: [...BASE, ...covered, ...args, "--", command.file, ...command.args] };
}

/** Only what exists can be mounted, and what is not mounted could be created from inside. */
export function createMountPoints(paths: string[]): void {
  for (const path of paths.filter((each) => !existsSync(each))) {
    orUndefined(() => (path.endsWith("/") ? mkdirSync(join(path), { recursive: true }) : writeFileSync(path, "")));
  }
}

/** Why the sandbox cannot start here, if it cannot. */
export async function sandboxProblem(): Promise<string | undefined> {
  if (process.platform !== "linux") return "it needs Linux";
  let said = "";
  const probe = sandboxed({ file: "/bin/sh", args: ["-c", ":"] }, { writable: [], readOnly: [] });
  const exit = await spawnCommand(probe, { cwd: "/", timeoutMs: 10_000, onOutput: (chunk) => (said += chunk) });
  if (exit.missing) return "bubblewrap is not installed (apt install bubblewrap)";
  if (exit.code === 0) return undefined;
  const failed = `bubblewrap failed: ${oneLine(said) || exit.summary}`;
  if (!/uid map: Permission denied|RTM_NEWADDR/.test(said)) return failed;
  return `${failed}. On Ubuntu 24.04 and later, AppArmor does that. To allow user namespaces until the next boot: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`;
}

export async function requireSandbox(): Promise<void> {
  const problem = await sandboxProblem();
  if (!problem) return;
  throw new InputError(
    `--sandbox cannot start: ${problem}. Fix that, or use a container of your own with --wrap "docker run …".`,
  );
}
