import { splitLines } from "../common/lines.ts";
import { isLitter } from "../common/platform.ts";
import { oneLine } from "../common/text.ts";
import { publishedUnder } from "../git/commits.ts";
import { git, gitList } from "../git/git.ts";
import { fromBytes, showPaths, toText } from "../git/paths.ts";
import type { Repo } from "../git/repo.ts";
import { roleByName } from "../project/judge-files.ts";
import type { Loop } from "../store/loop.ts";
import { ownershipOf } from "../workspace/ownership/rule.ts";
import { absentFrom, fingerprintsOf, recordSecrets } from "../workspace/secrets/mask.ts";
import { findSecrets } from "../workspace/secrets/values.ts";
import type { PushTarget } from "./push-target.ts";

const PRIVATE_KEY = /^\+-----BEGIN [A-Z ]*PRIVATE KEY-----/;

/** A secret in a commit that is about to be pushed. */
export interface Leak {
  commit: string;
  /** In words that do not give it away. */
  what: string;
}

/** Searches every outgoing commit, since one that is undone later is published too. Returns the oldest leak. */
export async function findLeak(loop: Loop, { repo, branch, published }: PushTarget): Promise<Leak | undefined> {
  const range = [
    "--reverse",
    "-m",
    "--no-renames",
    "--no-show-signature",
    "--format=%x01%H",
    "--ignore-missing",
    `refs/heads/${branch}`,
    "--not",
    ...published,
  ];
  return (
    (await findWithheldFile(loop, repo, range)) ??
    (await findValue(loop, repo, range, await publishedUnder(repo, `refs/heads/${branch}`, published)))
  );
}

async function findWithheldFile(loop: Loop, repo: Repo, range: string[]): Promise<Leak | undefined> {
  const ownership = ownershipOf(loop.main);
  let commit = "";
  for (const entry of await gitList(
    repo,
    ["log", "-z", "--name-only", "--diff-filter=A", "--no-merges", ...range, "--"],
    { encoding: "latin1" },
  )) {
    if (entry.startsWith("\x01")) commit = entry.slice(1);
    else {
      const path = fromBytes(entry.replace(/^\n/, ""));
      const isPrivate = ["secret", "user"].includes(ownership.of(path)) && !isLitter(toText(path));
      if (isPrivate) return { commit, what: `the withheld file ${showPaths([path])}` };
    }
  }
  return undefined;
}

async function findValue(loop: Loop, repo: Repo, range: string[], published: string[]): Promise<Leak | undefined> {
  await recordSecrets(loop);
  const fingerprints = fingerprintsOf(loop);
  const leaks = new Map<string, Leak>();
  let [commit, file, previous] = ["", "", ""];
  const lines = splitLines((bytes) => {
    const line = bytes.toString();
    if (line.startsWith("\x01")) [commit, file] = [line.slice(1), ""];
    else if (line.startsWith("diff --git ")) file = / "?b\/(.*?)"?$/.exec(line)?.[1] ?? "a file";
    const place = file ? `in ${oneLine(file)}` : "in its message";
    const secrets = !file || line.startsWith("+") ? findSecrets(line, fingerprints) : [];
    for (const { name, value } of secrets) {
      if (!leaks.has(value)) leaks.set(value, { commit, what: `a value from ${oneLine(name, 80)}, ${place}` });
    }
    const isKeyFile = PRIVATE_KEY.test(previous) && roleByName(file) !== "test";
    if (isKeyFile) leaks.set(line.slice(1), { commit, what: `a private key, ${place}` });
    previous = line;
  });
  const patches = [
    "--patch",
    "--unified=0",
    "--text",
    "--no-color",
    "--no-ext-diff",
    "--no-textconv",
    "--src-prefix=a/",
    "--dst-prefix=b/",
  ];
  await git(repo, ["log", ...patches, ...range, "--format=%x01%H%n%B", "--"], { stream: lines.write });
  lines.end();
  const [value] = await absentFrom(repo, published, [...leaks.keys()]);
  return value === undefined ? undefined : leaks.get(value);
}
