import { createInterface } from "node:readline/promises";
import { InputError } from "../common/errors.ts";
import type { Issue } from "../delivery/github/issue.ts";
import { issueIn, showDistrusted } from "../delivery/issue-task.ts";
import type { Invocation } from "./command.ts";
import { isAgentShell, warn } from "./terminal.ts";

/** The issue that the prompt is the address of. An outsider's would steer an agent that nobody watches. */
export async function acceptedIssue({ dir, words, flags }: Invocation): Promise<Issue | string | undefined> {
  const issue = await issueIn(dir, words.join(" "));
  if (typeof issue !== "object" || !issue.distrust) return issue;
  warn(showDistrusted(issue));
  if (flags.sandbox || flags.dry_run) return issue;
  if (!process.stdin.isTTY || isAgentShell())
    throw new InputError(
      "Nothing was started. Read the issue above; then say yes to it at a terminal, or add --sandbox.",
    );
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  // Ctrl-D closes the question with no answer.
  const closed = new Promise<string>((resolve) => terminal.once("close", () => resolve("")));
  const answer = await Promise.race([terminal.question("Give it to the agent? [y/N] ").catch(() => ""), closed]);
  terminal.close();
  if (!/^y(es)?$/i.test(answer.trim()))
    throw new InputError("Nothing was started. You can give the task in your own words.");
  return issue;
}
