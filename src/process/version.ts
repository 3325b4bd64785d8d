import { oneLine } from "../common/text.ts";
import { spawnCommand } from "./spawn.ts";

/** What a program says its version is, if it starts. */
export async function versionOf(file: string, cwd: string): Promise<string | undefined> {
  let output = "";
  const onOutput = (chunk: Buffer, stream: string) => {
    if (stream === "stdout") output = (output + chunk).slice(0, 500);
  };
  const { code } = await spawnCommand({ file, args: ["--version"] }, { cwd, timeoutMs: 20_000, onOutput });
  return code === 0 ? oneLine(output, 60) || "(version unknown)" : undefined;
}

/** A version that cannot be read is given the benefit of the doubt. */
export function isOlder(version: string, minimum: string): boolean {
  const parts = /\d+(\.\d+)+/.exec(version)?.[0].split(".").map(Number);
  const gaps = minimum.split(".").map((part, at) => (parts?.[at] ?? 0) - Number(part));
  return !!parts && (gaps.find(Boolean) ?? 0) < 0;
}

export function oldGitProblem(version = ""): string | undefined {
  return isOlder(version, "2.27") ? `${version} is too old. Install git 2.27 or later.` : undefined;
}
