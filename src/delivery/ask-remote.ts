import type { ZodMiniType } from "zod/mini";
import { InputError, orUndefined } from "../common/errors.ts";
import { MB } from "../common/limits.ts";
import { oneLine } from "../common/text.ts";
import { spawnCommand } from "../process/spawn.ts";

const TIMEOUT_MS = 5 * 60_000;

/** Runs a program that talks to the remote, with nobody there to answer a prompt. */
export async function ask(
  cwd: string,
  file: string,
  args: string[],
  fix: string,
  { input, env }: { input?: string; env?: Record<string, string> } = {},
): Promise<string> {
  const output = { stdout: "", stderr: "" };
  const exit = await spawnCommand(
    { file, args },
    {
      cwd,
      input,
      env: { GIT_TERMINAL_PROMPT: "0", GH_PROMPT_DISABLED: "1", GH_NO_UPDATE_NOTIFIER: "1", ...env },
      timeoutMs: TIMEOUT_MS,
      onOutput(chunk, stream) {
        output[stream] = (output[stream] + chunk).slice(-MB);
      },
    },
  );
  if (exit.code === 0) return output.stdout;
  const command = [file, ...args.slice(0, 3).filter((word) => /^[a-z][a-z-]*$/.test(word))].join(" ");
  throw new InputError(`${command} failed: ${oneLine(output.stderr, 400) || exit.summary}. ${fix}`);
}

/** Reads what gh has printed as JSON. */
export function readAnswer<T>(printed: string, schema: ZodMiniType<T>): T {
  const { data } = schema.safeParse(orUndefined(() => JSON.parse(printed) as unknown));
  if (data !== undefined) return data;
  throw new InputError(
    `gh printed something unexpected: ${oneLine(printed, 200)}. See that it is GitHub's own, with: gh --version`,
  );
}
