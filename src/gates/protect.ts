import { existsSync, statSync } from "node:fs";
import { join, posix } from "node:path";
import * as z from "zod/mini";
import { InputError } from "../common/errors.ts";
import { pathFrom } from "../common/files.ts";
import { firstFew, plural } from "../common/text.ts";
import { absolutePath, gitPathOf } from "../git/paths.ts";
import { pathsIn } from "../git/trees.ts";
import { quote } from "../process/shell.ts";
import type { GateResult } from "../state/events.ts";
import { mayLoseAddedFiles } from "../state/follow-up.ts";
import type { Checkout } from "../store/checkout.ts";
import { progressPath } from "../store/plan-files.ts";
import { firstBaseline } from "../workspace/checkpoints/find.ts";
import { ownershipOf } from "../workspace/ownership/rule.ts";
import { baselinePart } from "./baseline.ts";
import { copyOf, differsFrom, KEPT_FILE, type KeptFile, keepCopyOf } from "./copies.ts";
import { type Gate, isBaseline } from "./gate.ts";
import { exclusions, inclusions, matchingFiles } from "./globs.ts";

const SAVE_YOUR_OWN =
  "First move any test that you added to a protected file into a new file, which is allowed. Your versions are kept:";

/** Files by their path from the loop's folder. */
type Recorded = Record<string, KeptFile>;

/** For each glob, the files that it matched. */
const baselineFiles = baselinePart<Record<string, Recorded>>(
  "protect",
  z.record(z.string(), z.record(z.string(), KEPT_FILE)),
);

export const gate: Gate = {
  async validate({ dir, repo }, { protect = [] }, earlier) {
    const included = inclusions(protect);
    if (!included.length) {
      throw new InputError('--protect has only exclusions. Add what to protect, such as --protect "test/**".');
    }
    const isExcluded = exclusions(dir, protect);
    // An older glob's files may be gone, and `check` says so.
    for (const glob of included.filter((each) => !earlier.protect?.includes(each))) {
      const paths = await matchingFiles(dir, repo, glob);
      if (paths.some((path) => !isExcluded(path))) continue;
      throw new InputError(
        `--protect ${quote(glob)} matches no file in ${dir}. Give a glob from that folder, in quotes, such as "test/**".`,
      );
    }
  },

  async *check(checkout, round) {
    if (!isBaseline(round)) yield await compare(checkout);
  },

  /** A check is code that the agent can edit, so it may itself have rewritten a protected file. */
  async *confirm(checkout, { checks }) {
    const result = checks.length ? await compare(checkout) : undefined;
    if (result?.ok === false) yield result;
  },

  async baseline(checkout, { paths }) {
    await record(checkout, paths);
  },
};

/** Keeps a copy of each protected file. With `moved`, only of those, and of the files under a glob that is new. */
async function record(checkout: Checkout, moved?: string[]): Promise<Record<string, Recorded>> {
  const known = new Map(Object.entries((moved && baselineFiles.read(checkout)) ?? {}));
  const globs = inclusions(checkout.settings.protect ?? []);
  if (moved?.length === 0 && globs.every((glob) => known.has(glob))) return Object.fromEntries(known);

  const hasMoved = new Set(moved?.map((path) => pathFrom(checkout.dir, path)));
  const unmoved = (files: Recorded = {}) => Object.entries(files).filter(([path]) => !hasMoved.has(path));
  // A file that is already protected keeps its old content, even under a new glob.
  const held = new Map([...known.values()].flatMap((files) => unmoved(files)));
  const recorded: Record<string, Recorded> = {};
  for (const glob of globs) {
    const files = new Map(unmoved(known.get(glob)));
    for (const path of await matchingFiles(checkout.dir, checkout.repo, glob)) {
      if (!known.has(glob) || hasMoved.has(path)) files.set(path, held.get(path) ?? keepCopyOf(checkout, path));
    }
    recorded[glob] = Object.fromEntries(files);
  }
  baselineFiles.write(checkout, recorded);
  return recorded;
}

async function compare(checkout: Checkout): Promise<GateResult> {
  const globs = checkout.settings.protect ?? [];
  const recorded = await record(checkout, []);
  const isExcluded = exclusions(checkout.loop.main.dir, globs);
  const files = new Map(inclusions(globs).flatMap((glob) => Object.entries(recorded[glob] ?? {})));
  // The agent is asked to write there, and so does the loop.
  if (checkout.settings.prd) files.delete(pathFrom(checkout.loop.main.dir, progressPath(checkout.loop)));

  const own = await addedByEarlierRounds(checkout, [...files.keys()]);
  const guarded = [...files].filter(([path]) => !isExcluded(path) && !own.has(path));
  const broken = guarded.filter(([path, kept]) => differsFrom(kept, join(checkout.dir, path)));
  const result = { kind: "protect", name: "protected files" };
  if (!broken.length) return { ...result, ok: true, summary: `${guarded.length} unchanged` };

  const fateOf = (path: string) => (existsSync(join(checkout.dir, path)) ? "changed" : "deleted or renamed");
  const named = broken.map(([path]) => `${path} was ${fateOf(path)}`);
  const commands = broken.map(([path, { hash }]) => restoreCommand(checkout, path, hash));
  const them = broken.length === 1 ? "it" : `all ${plural(broken.length, "file")}`;
  const changed = broken.filter(([path]) => statSync(join(checkout.dir, path), { throwIfNoEntry: false })?.isFile());
  const copies = changed
    .slice(0, 15)
    .map(([path]) => `- ${path}: ${copyOf(checkout.loop, keepCopyOf(checkout, path).hash)}`);
  const detail = [
    ...(copies.length ? [SAVE_YOUR_OWN, ...copies] : []),
    `Put ${them} back. These commands restore the originals:`,
    ...firstFew(commands, 15),
  ].join("\n");
  return { ...result, ok: false, summary: firstFew(named, 5).join(", "), detail };
}

async function addedByEarlierRounds(checkout: Checkout, paths: string[]): Promise<Set<string>> {
  const { repo, loop } = checkout;
  const start = repo && mayLoseAddedFiles(checkout) && (await firstBaseline(loop, repo));
  if (!start) return new Set();
  const original = new Set(
    (await pathsIn(repo, start)).map((path) => pathFrom(checkout.dir, absolutePath(repo, path))),
  );
  const ownership = ownershipOf(checkout);
  // No tree has what git ignores.
  const isWork = (path: string) => ownership.of(gitPathOf(repo, join(checkout.dir, path))) === "work";
  return new Set(paths.filter((path) => !original.has(path) && isWork(path)));
}

function restoreCommand(checkout: Checkout, path: string, hash: string): string {
  // Not cp, which Claude Code refuses for a path inside .git.
  const write = `cat ${quote(copyOf(checkout.loop, hash))} > ${quote(`./${path}`)}`;
  const folder = posix.dirname(path);
  return existsSync(join(checkout.dir, folder)) ? write : `mkdir -p ${quote(`./${folder}`)} && ${write}`;
}
