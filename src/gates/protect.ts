import { createHash } from "node:crypto";
import { copyFileSync, existsSync, mkdirSync, renameSync } from "node:fs";
import { isAbsolute, join, posix } from "node:path";
import picomatch from "picomatch";
import { globSync } from "tinyglobby";
import { attempt, InputError } from "../common/errors.ts";
import { pathFrom, stampOf } from "../common/files.ts";
import { readChunks } from "../common/lines.ts";
import { firstFew, plural } from "../common/text.ts";
import { gitMaybe, nulSeparated } from "../git/git.ts";
import type { Repo } from "../git/repo.ts";
import { quote } from "../process/shell.ts";
import type { GateResult } from "../rules/events.ts";
import type { Loop } from "../store/loop.ts";
import { WORKTREES } from "../store/places.ts";
import { type Baseline, readBaseline, updateBaseline } from "./baseline.ts";

const NEVER = [".git", "node_modules", "__pycache__", WORKTREES, ".claude/ralph"]
  .map((name) => `**/${name}/**`)
  .concat("**/.claude/ralph-loop*.local.md");

/** Refuses a glob that would protect nothing. */
export async function requireMatches(dir: string, repo: Repo | undefined, globs: string[]): Promise<void> {
  const excluded = exclusions(dir, globs);
  const included = inclusions(globs);
  if (globs.length && !included.length)
    throw new InputError('--protect has only exclusions. Add what to protect, such as --protect "test/**".');
  for (const glob of included) {
    if ((await matching(dir, repo, glob)).some((path) => !excluded(path))) continue;
    throw new InputError(
      `--protect ${quote(glob)} matches no file in ${dir}. Give a glob from that folder, in quotes, such as "test/**".`,
    );
  }
}

/** Keeps a copy of the files under each glob that the baseline does not know yet; with `anew`, under all. */
export async function recordProtected(loop: Loop, anew: boolean): Promise<Baseline["protect"]> {
  const known = readBaseline(loop).protect;
  const globs = inclusions(loop.settings.protect ?? []);
  if (!anew && globs.every((glob) => Object.hasOwn(known, glob))) return known;
  // A file that is already protected keeps its old content, even under a new glob.
  const earlier: Baseline["protect"][string] = anew ? {} : Object.assign({}, ...Object.values(known));
  const protect: Baseline["protect"] = {};
  for (const glob of globs) {
    const paths = await matching(loop.dir, loop.repo, glob);
    const found = () =>
      Object.fromEntries(
        paths.map((path) => [path, (Object.hasOwn(earlier, path) && earlier[path]) || keep(loop, path)]),
      );
    protect[glob] = (!anew && Object.hasOwn(known, glob) && known[glob]) || found();
  }
  updateBaseline(loop, { protect });
  return protect;
}

export async function checkProtected(loop: Loop): Promise<GateResult> {
  const globs = loop.settings.protect ?? [];
  const recorded = await recordProtected(loop, false);
  const excluded = exclusions(loop.main.dir, globs);
  const files = new Map(
    inclusions(globs)
      .flatMap((glob) => Object.entries(recorded[glob] ?? {}))
      .filter(([path]) => !excluded(path)),
  );
  const broken = [...files].filter(([path, { hash, stamp }]) => {
    const full = join(loop.dir, path);
    return stampOf(full) !== stamp && attempt(() => hashOf(full)) !== hash;
  });
  if (!broken.length) return { kind: "protect", name: "protected files", ok: true, summary: `${files.size} unchanged` };
  const named = broken.map(
    ([path]) => `${path} was ${existsSync(join(loop.dir, path)) ? "changed" : "deleted or renamed"}`,
  );
  const fixes = broken.map(([path, { hash }]) => {
    const folder = existsSync(join(loop.dir, posix.dirname(path)))
      ? ""
      : `mkdir -p ${quote(`./${posix.dirname(path)}`)} && `;
    // Not cp, which Claude Code refuses for a path inside .git.
    return `${folder}cat ${quote(copyOf(loop, hash))} > ${quote(`./${path}`)}`;
  });
  const detail = `Put ${broken.length === 1 ? "it" : `all ${plural(broken.length, "file")}`} back. These commands restore the originals:\n${firstFew(fixes, 15).join("\n")}`;
  return { kind: "protect", name: "protected files", ok: false, summary: firstFew(named, 5).join(", "), detail };
}

/** Ignored files are caches that checks rewrite, unless the glob names nothing else. */
async function matching(dir: string, repo: Repo | undefined, glob: string): Promise<string[]> {
  const literal = existsSync(join(dir, glob)) ? [glob.replace(/[()[\]{}]/g, "\\$&")] : [];
  const paths = globSync([fromFolder(dir, glob), ...literal], { cwd: dir, dot: true, ignore: NEVER });
  if (!repo || !paths.length) return paths;
  const fromTop = (path: string) => pathFrom(repo.top, join(dir, path));
  const listed = await gitMaybe(repo, ["check-ignore", "-z", "--stdin"], { input: nulSeparated(paths.map(fromTop)) });
  const ignored = new Set(listed?.split("\0"));
  const kept = paths.filter((path) => !ignored.has(fromTop(path)));
  return kept.length ? kept : paths;
}

function inclusions(globs: string[]): string[] {
  return globs.filter((glob) => !glob.startsWith("!"));
}

function exclusions(dir: string, globs: string[]): (path: string) => boolean {
  const patterns = globs
    .filter((glob) => /^!./.test(glob))
    .map((glob) => fromFolder(dir, glob.slice(1)).replace(/\/$/, ""));
  return picomatch(
    patterns.flatMap((glob) => [glob, `${glob}/**`]),
    { dot: true },
  );
}

function fromFolder(dir: string, glob: string): string {
  return isAbsolute(glob) ? pathFrom(dir, glob) : glob;
}

/** Copies are named by content, so that no test runner takes them for tests. */
function keep(loop: Loop, path: string): { hash: string; stamp?: string } {
  const full = join(loop.dir, path);
  const stamp = stampOf(full);
  const hash = hashOf(full);
  const copy = copyOf(loop, hash);
  if (!existsSync(copy)) {
    mkdirSync(loop.main.path("protected"), { recursive: true });
    copyFileSync(full, `${copy}.new`);
    renameSync(`${copy}.new`, copy);
  }
  return { hash, stamp };
}

function copyOf(loop: Loop, hash: string): string {
  return loop.main.path("protected", hash);
}

function hashOf(path: string): string {
  const hash = createHash("sha256");
  readChunks(path, 0, (chunk) => hash.update(chunk));
  return hash.digest("hex").slice(0, 24);
}
