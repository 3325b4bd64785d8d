import type { ZodMiniType } from "zod/mini";
import { InputError, orUndefined } from "../common/errors.ts";
import { MB } from "../common/limits.ts";
import { oneLine } from "../common/text.ts";
import { spawnCommand } from "../process/spawn.ts";

const TIMEOUT_MS = 5 * 60_000;
/** With these, gh would colour its JSON. */
const PLAIN_OUTPUT = { CLICOLOR_FORCE: undefined, GH_FORCE_TTY: undefined };

export interface Asking {
  input?: string;
  env?: Record<string, string>;
  signal?: AbortSignal;
  /** In bytes. Of a longer output, only the end is kept. */
  most?: number;
}

/** Runs a program that talks to the remote, with nobody there to answer a prompt. */
export async function ask(
  cwd: string,
  file: string,
  args: string[],
  fix: string,
  asking: Asking = {},
): Promise<string> {
  const { input, env, signal, most = 32 * MB } = asking;
  const output = { stdout: new Tail(most), stderr: new Tail(MB) };
  const exit = await spawnCommand(
    { file, args },
    {
      cwd,
      input,
      signal,
      env: { GIT_TERMINAL_PROMPT: "0", GH_PROMPT_DISABLED: "1", GH_NO_UPDATE_NOTIFIER: "1", ...PLAIN_OUTPUT, ...env },
      timeoutMs: TIMEOUT_MS,
      onOutput: (chunk, stream) => output[stream].add(chunk),
    },
  );
  if (exit.code === 0) return output.stdout.text();
  signal?.throwIfAborted();
  const command = [file, ...args.slice(0, 3).filter((word) => /^[a-z][a-z-]*$/.test(word))].join(" ");
  throw new InputError(`${command} failed: ${oneLine(output.stderr.text(), 400) || exit.summary}. ${fix}`);
}

class Tail {
  private readonly chunks: Buffer[] = [];
  private size = 0;

  constructor(private readonly most: number) {}

  add(chunk: Buffer): void {
    this.chunks.push(chunk);
    this.size += chunk.length;
    while (this.size - (this.chunks[0]?.length ?? 0) >= this.most) this.size -= this.chunks.shift()?.length ?? 0;
  }

  text(): string {
    return Buffer.concat(this.chunks).toString();
  }
}

/** Reads what gh has printed as JSON. */
export function readAnswer<T>(printed: string, schema: ZodMiniType<T>): T {
  const { data } = schema.safeParse(orUndefined(() => JSON.parse(printed) as unknown));
  if (data !== undefined) return data;
  throw new InputError(
    `gh printed something unexpected: ${oneLine(printed, 200)}. See that it is GitHub's own, with: gh --version`,
  );
}
