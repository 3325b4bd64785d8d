// The one answer to "whose file is this?".

import { readIfThere, readJson, readUncheckedJson, stampOf, writeAtomic } from "../../common/files.ts";
import { isLitter } from "../../common/platform.ts";
import { TEXTS } from "../../common/schemas.ts";
import type { GitPath } from "../../git/paths.ts";
import { asFolder, fromBytes, onDisk, toGitPath, toText, withinAny } from "../../git/paths.ts";
import type { Repo } from "../../git/repo.ts";
import { takeFiles } from "../../git/trees.ts";
import { isCache, looksSecret } from "../../project/file-kinds.ts";
import type { Checkout } from "../../store/checkout.ts";
import { noteTest } from "../../store/plan-files.ts";

/** "notes" are a plan and what is kept about it. "output" is what a check or --setup wrote. */
type FileOwner = "work" | "notes" | "user" | "output" | "secret";

/** What has been seen of one checkout's files. */
export interface OwnershipRecord {
  /** What was ignored when the run began, or has been since. A folder is one that a rule ignored whole. */
  ignored: GitPath[];
  /** Untracked files that the user made while the run was stopped. */
  theirs: GitPath[];
  /** Of the files that were tracked at the start or that others have committed, those that a rule here would withhold. */
  tracked?: GitPath[];
  /** The reports that gates read. */
  generated: GitPath[];
  /** What commands wrote, each with its stamp as they left it. Once another writes it, it is theirs no more. */
  written: Record<string, string | undefined>;
}

export interface Ownership {
  of(path: GitPath): FileOwner;
  /** The file enters no checkpoint, commit or review. Never true of a tracked file. */
  isWithheld(path: GitPath): boolean;
  /** A change to it goes into the run's commits. */
  isDelivered(path: GitPath): boolean;
  /** Tracked files that only commands have rewritten. Checkpoints have those changes, and commits do not. */
  trackedOutput(): GitPath[];
}

export interface FileFacts {
  isNote(path: GitPath): boolean;
  stampOf(path: GitPath): string | undefined;
}

export function ownershipBy(record: OwnershipRecord, facts: FileFacts): Ownership {
  const tracked = new Set(record.tracked);
  const isUsers = withinAny([...record.ignored, ...record.theirs]);
  const isReport = withinAny(record.generated);
  const written = new Map(Object.entries(record.written).map(([path, stamp]) => [fromBytes(path), stamp]));
  const isOutput = (path: GitPath) => {
    // A repository that a command cloned is listed as a folder, and staged as a file.
    if (isReport(path) || written.has(asFolder(path))) return true;
    return written.has(path) && (isCache(toText(path)) || written.get(path) === facts.stampOf(path));
  };
  const of = (path: GitPath): FileOwner => {
    if (facts.isNote(path)) return "notes";
    if (!tracked.has(path) && looksSecret(toText(path))) return "secret";
    if (isOutput(path)) return "output";
    return !tracked.has(path) && (isUsers(path) || isLitter(toText(path))) ? "user" : "work";
  };
  const isDelivered = (path: GitPath) => ["work", "notes"].includes(of(path));
  return {
    of,
    isDelivered,
    isWithheld: (path) => !tracked.has(path) && !isDelivered(path),
    trackedOutput: () => [...tracked].filter((path) => of(path) === "output"),
  };
}

export function ownershipOf(checkout: Checkout, record = readOwnership(checkout)): Ownership {
  const top = checkout.repo?.top ?? checkout.dir;
  return ownershipBy(record, { isNote: noteTest(checkout.loop), stampOf: (path) => stampOf(onDisk({ top }, path)) });
}

export function readOwnership(checkout: Checkout): OwnershipRecord {
  const stored = readUncheckedJson<Partial<OwnershipRecord>>(checkout.path("withheld.json"));
  const record = { ignored: [], theirs: [], generated: [], written: {}, ...stored };
  // Earlier releases listed what --setup made apart.
  const madeBySetup = stored?.written ? [] : (readJson(checkout.path("setup.json"), TEXTS) ?? []).map(toGitPath);
  return { ...record, generated: [...record.generated, ...madeBySetup, ...madeBySetup.map(asFolder)] };
}

export function saveOwnership(checkout: Checkout, record: OwnershipRecord): void {
  const text = JSON.stringify(record);
  if (readIfThere(checkout.path("withheld.json")) !== text) writeAtomic(checkout.path("withheld.json"), text);
}

/** A tree with only the work's changes in it: what commands rewrote is as `base` has it. */
export async function withoutOutput(checkout: Checkout, repo: Repo, tree: string, base: string): Promise<string> {
  const output = new Set(ownershipOf(checkout).trackedOutput());
  return output.size ? takeFiles(repo, tree, base, (path) => output.has(path)) : tree;
}
