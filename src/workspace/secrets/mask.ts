// The secrets that a run has been near, and masking them in what we write for others.

import { join, relative } from "node:path";
import { orUndefined } from "../../common/errors.ts";
import {
  leadsOut,
  listFolder,
  pathFrom,
  readText,
  readUncheckedJson,
  writeAtomic,
  writeWithin,
} from "../../common/files.ts";
import { LIMITS, MB } from "../../common/limits.ts";
import { publishedUnder } from "../../git/commits.ts";
import { gitMaybe, unlessRefused } from "../../git/git.ts";
import { listIndex } from "../../git/index-file.ts";
import type { GitPath } from "../../git/paths.ts";
import { absolutePath, filesUnder, foldersAbove, gitPathOf, toGitPath, toText } from "../../git/paths.ts";
import type { Repo } from "../../git/repo.ts";
import { listUncommitted } from "../../git/status.ts";
import { isRebuildable, looksSecret, mayHoldSecrets } from "../../project/file-kinds.ts";
import type { Checkout } from "../../store/checkout.ts";
import type { Loop } from "../../store/loop.ts";
import { noteTest, progressPath } from "../../store/plan-files.ts";
import type { Fingerprint, Secret } from "./values.ts";
import {
  findSecrets,
  fingerprintOf,
  maskAssignments,
  maskValues,
  secretsInCommand,
  secretsInFile,
  secretsInVariables,
} from "./values.ts";

const MOST_FINGERPRINTS = 2000;

/** Reads the values in those of a checkout's withheld or ignored files that look secret. */
export function recordSecretFiles(loop: Loop, repo: Pick<Repo, "top">, paths: GitPath[]): void {
  readSecretFiles(
    loop,
    repo,
    paths.filter((path) => looksSecret(toText(path))),
  );
}

function readSecretFiles(loop: Loop, repo: Pick<Repo, "top">, files: GitPath[]): void {
  const read = (path: GitPath) => orUndefined(() => readText(absolutePath(repo, path), MB)?.text) ?? "";
  remember(
    loop,
    files.flatMap((path) => secretsInFile(toText(path), read(path))),
  );
}

/** At the start, on resume and before a push: the environment, the commands, and the user's own checkout. */
export async function recordSecrets(loop: Loop): Promise<void> {
  const { homeRepo: repo, settings, run } = loop;
  const commands = [run.task, ...Object.values(settings).flat()].filter((each) => typeof each === "string");
  remember(loop, [...secretsInVariables(process.env), ...commands.flatMap(secretsInCommand)]);
  if (!repo) return recordSecretFiles(loop, { top: loop.home }, listFolder(loop.home).map(toGitPath));
  const { changed = [], untracked = [], ignored = [] } = (await unlessRefused(listUncommitted(repo))) ?? {};
  const isSkipped = (folder: GitPath) => isRebuildable(repo, folder) || foldersAbove(folder).length > 2;
  const inFolders = ignored.flatMap((path) => filesUnder(repo, path, isSkipped));
  recordSecretFiles(loop, repo, [...untracked, ...inFolders]);
  if (run.iteration) return;
  // People put real keys into a tracked .env.example, and never commit that.
  const edited = [...changed, ...((await unlessRefused(listIndex(repo)))?.hidden ?? [])];
  readSecretFiles(
    loop,
    repo,
    edited.filter((path) => mayHoldSecrets(toText(path))),
  );
}

export function fingerprintsOf(loop: Loop): Fingerprint[] {
  return readUncheckedJson<Fingerprint[]>(loop.path("secrets.json")) ?? [];
}

function remember(loop: Loop, secrets: Secret[]): void {
  if (!secrets.length) return;
  const known = fingerprintsOf(loop);
  const all = new Map([...secrets.map(fingerprintOf), ...known].map((each) => [each.digest, each]));
  if (all.size === known.length || known.length >= MOST_FINGERPRINTS) return;
  writeAtomic(loop.path("secrets.json"), JSON.stringify([...all.values()].slice(0, MOST_FINGERPRINTS)));
}

/** A text, or all the text within some data, with the run's secrets masked. */
export async function masked<T>(loop: Loop, data: T): Promise<T> {
  const fingerprints = [...fingerprintsOf(loop), ...secretsInVariables(process.env).map(fingerprintOf)];
  const found = new Set<string>();
  const withoutAssignments = mapTexts(data, (text, key) => {
    for (const { value } of findSecrets(text, fingerprints)) found.add(value);
    // In a diff, such an assignment is code.
    return key === "lines" ? text : maskAssignments(text);
  });
  const { homeRepo: repo } = loop;
  const published = repo && found.size ? await publishedUnder(repo, "HEAD", ["--remotes"]) : [];
  const values = repo ? await absentFrom(repo, published, [...found]) : [...found];
  return values.length ? mapTexts(withoutAssignments, (text) => maskValues(text, values)) : withoutAssignments;
}

/** The agent writes the progress notes too, and we commit them. */
export async function maskNotes({ loop, repo, dir }: Checkout): Promise<void> {
  const path = loop.settings.prd ? join(dir, relative(loop.main.dir, progressPath(loop))) : join(dir, "progress.txt");
  if (!repo || !noteTest(loop)(gitPathOf(repo, path)) || leadsOut(repo.top, pathFrom(repo.top, path))) return;
  const file = orUndefined(() => readText(path, LIMITS.plan));
  const text = file && (await masked(loop, file.text));
  if (file && text && text !== file.text)
    writeWithin(repo.top, pathFrom(repo.top, path), Buffer.concat([file.bom, file.encode(text)]));
}

/** A value that these commits hold is no secret. */
export async function absentFrom(repo: Repo, commits: string[], values: string[]): Promise<string[]> {
  const absent: string[] = [];
  for (const value of values) {
    const search = () =>
      gitMaybe(repo, ["grep", "--quiet", "--fixed-strings", "-f", "-", ...commits, "--"], { input: value });
    if (!commits.length || (await search()) === undefined) absent.push(value);
  }
  return absent;
}

/** Objects that stand in several places still do so in the result. */
function mapTexts<T>(data: T, change: (text: string, key: string) => string): T {
  const done = new Map<object, unknown>();
  const visit = (value: unknown, key: string): unknown => {
    if (typeof value === "string") return change(value, key);
    if (typeof value !== "object" || !value) return value;
    if (!done.has(value)) {
      const fields = () => Object.entries(value).map(([name, field]) => [name, visit(field, name)]);
      done.set(value, Array.isArray(value) ? value.map((item) => visit(item, key)) : Object.fromEntries(fields()));
    }
    return done.get(value);
  };
  return visit(data, "") as T;
}
