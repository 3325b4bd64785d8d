import { join } from "node:path";
import { InputError } from "../../common/errors.ts";
import { writeAtomic } from "../../common/files.ts";
import { oneLine } from "../../common/text.ts";
import { signingFlags } from "../../git/commits.ts";
import { awaitIndexLock, gitMaybe, hangOf } from "../../git/git.ts";
import type { GateResult } from "../../state/events.ts";
import type { Checkout } from "../../store/checkout.ts";
import { temporaryFolder } from "../commands/confine.ts";
import { runForResult } from "../commands/result.ts";
import { repoOf } from "../repo.ts";

/** Runs git as a job, so that hooks and filters run inside the sandbox. */
export async function gitJob(checkout: Checkout, args: string[], input?: string): Promise<GateResult> {
  const repo = repoOf(checkout);
  // A hook may run the tests, so only the run's own time cuts it shorter than a check.
  const timeoutMs = repo.limits?.timeoutMs() ?? 0;
  for (let tries = 0; ; tries++) {
    await awaitIndexLock(repo);
    const { code, ...result } = await runForResult(checkout, { file: "git", args }, "commit", { input, timeoutMs });
    if (code === null && (result.ms ?? 0) >= timeoutMs) throw repo.limits?.onHang(hangOf(`git ${args[0]}`, timeoutMs));
    if (result.ok || tries > 3 || !result.detail?.includes("index.lock"))
      return { kind: "commit", name: "commit", ...result };
  }
}

/** Stops the run if no story could be committed, whatever its work. With `message`, the user's hook must take that too. */
export async function requireCommitsWork(checkout: Checkout, message?: string): Promise<void> {
  const signing = await signingFlags(repoOf(checkout));
  if (signing.length || message !== undefined) {
    const trial = await gitJob(checkout, ["commit-tree", ...signing, "-m", "A trial", "HEAD^{tree}"]);
    const fix = signing.length ? "Unlock your signing key, or type: git config commit.gpgSign false" : "Fix that";
    if (!trial.ok) throw notTheWorksFault(signing.length ? "Signing a commit" : "Making a commit", trial, fix);
  }
  if (message === undefined) return;
  const file = join(temporaryFolder(), "COMMIT_EDITMSG");
  writeAtomic(file, `${message}\n`, { durable: false });
  // Git has had this command since 2.36.
  if ((await gitMaybe(repoOf(checkout), ["hook", "run", "--ignore-missing", "commit-msg"])) === undefined) return;
  const hook = await gitJob(checkout, ["hook", "run", "--ignore-missing", "commit-msg", "--", file]);
  if (!hook.ok)
    throw notTheWorksFault("Your commit-msg hook", hook, "Give a message that it takes, with --commit-message");
}

export function notTheWorksFault(what: string, { summary, detail = "" }: GateResult, fix: string): InputError {
  return new InputError(`${what} ${summary}, through no fault of the work: ${oneLine(detail, 400)}. ${fix}`);
}
