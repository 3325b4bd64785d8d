import { copyFileSync, cpSync, lstatSync, mkdirSync, realpathSync, rmdirSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { orUndefined } from "../../common/errors.ts";
import {
  clearWayTo,
  leadsOut,
  listFolder,
  parentsOf,
  pathFrom,
  readIfThere,
  readJson,
  remove,
  rename,
  writeAtomic,
} from "../../common/files.ts";
import { TEXTS } from "../../common/schemas.ts";
import { git, gitList, nulSeparated } from "../../git/git.ts";
import { currentBranch, headOf } from "../../git/history.ts";
import { toText } from "../../git/paths.ts";
import type { Repo } from "../../git/repo.ts";
import { submodulesOf } from "../../git/submodules.ts";
import type { StoredFile } from "../../git/trees.ts";
import { isVirtualEnv } from "../../project/file-kinds.ts";
import type { Checkout } from "../../store/checkout.ts";
import type { Site } from "../commands/confine.ts";
import { checkoutsOf, originsOf, topWithin } from "../places.ts";
import { entriesAt, ignoredEntries } from "./ignored.ts";
import { type Destination, environmentAround, environmentFor, linkSiblings, prepareCheckout } from "./prepare.ts";

/** What to put at a path: one of git's files, some text, a copy of what is at another path, or nothing. */
export type Replacement = StoredFile | { text: string } | { copyOf: string } | undefined;

/** By path from the top of the work tree. */
export type Overlay = Map<string, Replacement>;

/** A checkout outside the project, whose files are set to one tree after another. It lasts until the run ends. */
export class ProjectCopy {
  /** Where a command runs there. */
  readonly site: Site;
  /** Ignored files that were too large to copy. */
  tooLarge: string[] = [];
  private readonly destination: Destination;
  /** The project's repository with our work tree, so that files pass through the project's own filters. */
  private readonly files: Repo;
  private readonly index: string;
  /** What is there besides a tree, and must stay. */
  private kept = new Set<string>();
  private readonly aside: string;

  constructor(
    private readonly checkout: Checkout,
    private readonly origin: Repo,
    private readonly tree: string,
  ) {
    const folder = join(checkoutsOf(checkout.loop), String(checkout.slot));
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    const home = realpathSync(folder);
    const top = topWithin(join(home, "files"), (checkout.loop.homeRepo ?? origin).top);
    this.destination = { top, home };
    this.files = { ...origin, top };
    this.index = join(home, "index");
    this.aside = join(home, "aside");
    this.site = { dir: join(top, relative(origin.top, checkout.dir)), writable: home, env: {} };
  }

  /** Makes it, or brings it up to date. `skipped` are the paths that the tree leaves out, and `written` those of the agent's that git does not hold. */
  async open(skipped: string[], written: string[]): Promise<void> {
    const { checkout, origin } = this;
    const destination = { ...this.destination, env: await environmentAround(checkout.dir, checkout.env) };
    mkdirSync(destination.top, { recursive: true });
    remove(`${this.index}.lock`);
    this.putBack();
    await Promise.all([this.giveRepository(), linkSiblings(destination, checkout.loop.homeRepo ?? origin)]);
    const ignored = checkout.settings.setup
      ? entriesAt(origin, [...submodulesOf(origin).map(toText), ...written])
      : await ignoredEntries(origin, [...skipped, ...written]);
    const { moves, copied, tooLarge } = await prepareCheckout(
      destination,
      originsOf(checkout),
      ignored,
      checkout.signal,
    );
    // The copied environment has all that the work needs, and uv would build the project again for each tree.
    const isSynced = ignored.some(({ source }) => isVirtualEnv(source));
    this.site.env = {
      ...environmentFor(destination, moves),
      ...(isSynced && { UV_NO_SYNC: "1" }),
      RALPH_ROOT: this.site.dir,
    };
    this.kept = new Set([...copied, ...(readJson(this.madeBySetup, TEXTS) ?? [])]);
    this.tooLarge = tooLarge;
  }

  /** Sets the files to the tree, with some replaced. Whatever is written is newer than any build that was copied. */
  async show(overlay: Overlay = new Map()): Promise<void> {
    const options = { index: this.index };
    const { top } = this.files;
    this.putBack();
    await git(this.files, ["-c", "core.sparseCheckout=false", "read-tree", "--reset", "-u", this.tree], options);
    for (const path of await this.leftoverFiles()) remove(join(top, path));
    this.putAside([...overlay.keys()].filter((path) => this.isKept(path) && !leadsOut(top, path)));
    const blobs: string[] = [];
    const entries: string[] = [];
    for (const [path, replacement] of overlay) {
      if (!replacement) {
        this.delete(path);
        continue;
      }
      const full = clearWayTo(top, path);
      const old = lstatSync(full, { throwIfNoEntry: false });
      remove(full);
      mkdirSync(dirname(full), { recursive: true });
      if ("text" in replacement) writeFileSync(full, replacement.text, { mode: old?.isFile() ? old.mode : undefined });
      else if ("copyOf" in replacement) cpSync(replacement.copyOf, full, { recursive: true, verbatimSymlinks: true });
      else {
        blobs.push(path);
        entries.push(`${replacement.mode} ${replacement.id}\t${path}`);
      }
    }
    if (blobs.length) {
      await git(this.files, ["update-index", "-z", "--index-info"], { ...options, input: nulSeparated(entries) });
      await git(this.files, ["checkout-index", "--force", "-z", "--stdin"], { ...options, input: nulSeparated(blobs) });
    }
    // The loop's own folder may have become a link too.
    mkdirSync(dirname(clearWayTo(top, pathFrom(top, join(this.site.dir, "any")))), { recursive: true });
  }

  /** Runs --setup, unless it has run for the same `needs`. What it makes stays through later trees. */
  async setUp<T extends { ok: boolean }>(needs: string, run: (site: Site) => Promise<T>): Promise<T | undefined> {
    const stamp = join(this.destination.home, "set-up");
    if (readIfThere(stamp) === needs) return undefined;
    await this.show();
    const result = await run({ ...this.site, env: { ...this.site.env, RALPH_ROOT: this.checkout.loop.home } });
    const made = [...(readJson(this.madeBySetup, TEXTS) ?? []), ...(await this.leftoverFiles())];
    this.kept = new Set([...this.kept, ...made]);
    writeAtomic(this.madeBySetup, JSON.stringify(made), { durable: false });
    if (result.ok) writeAtomic(stamp, needs, { durable: false });
    return result;
  }

  private get madeBySetup(): string {
    return join(this.destination.home, "made.json");
  }

  /** What an earlier command or overlay left there. */
  private async leftoverFiles(): Promise<string[]> {
    const untracked = await gitList(this.files, ["ls-files", "-z", "--others", "--exclude-standard"], {
      index: this.index,
    });
    return untracked.map((path) => path.replace(/\/$/, "")).filter((path) => !this.isKept(path));
  }

  private isKept(path: string): boolean {
    return [path, ...parentsOf(path)].some((each) => this.kept.has(each));
  }

  private delete(path: string): void {
    const { top } = this.files;
    if (leadsOut(top, path)) return;
    orUndefined(() => remove(join(top, path)));
    for (const parent of parentsOf(path)) orUndefined(() => rmdirSync(join(top, parent)));
  }

  /** No tree can bring a copied file back, so one that an overlay replaces waits here. */
  private putAside(paths: string[]): void {
    if (!paths.length) return;
    writeAtomic(join(this.aside, "paths.json"), JSON.stringify(paths), { durable: false });
    for (const [at, path] of paths.entries())
      orUndefined(() => rename(join(this.files.top, path), join(this.aside, String(at))));
  }

  private putBack(): void {
    for (const [at, path] of (readJson(join(this.aside, "paths.json"), TEXTS) ?? []).entries()) {
      const full = clearWayTo(this.files.top, path);
      remove(full);
      mkdirSync(dirname(full), { recursive: true });
      orUndefined(() => rename(join(this.aside, String(at)), full));
    }
    remove(this.aside);
  }

  /**
   * For checks that call git: a repository with the project's refs and index, which borrows its objects. A worktree
   * would be listed in the project's repository, and would let a check write there.
   */
  private async giveRepository(): Promise<void> {
    const { origin } = this;
    const gitDir = join(this.files.top, ".git");
    const [refs, head, branch] = await Promise.all([
      git(origin, ["for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/remotes", "refs/tags"]),
      headOf(origin).catch(() => undefined),
      currentBranch(origin),
    ]);
    const sha256 = this.tree.length > 40 ? "repositoryformatversion = 1\n[extensions]\nobjectformat = sha256\n" : "";
    const contents = {
      HEAD: branch ? `ref: refs/heads/${branch}\n` : `${head}\n`,
      config: `[core]\n${sha256}`,
      "packed-refs": refs && `${refs}\n`,
      "objects/info/alternates": `${join(origin.common, "objects")}\n`,
    };
    remove(gitDir);
    for (const folder of ["refs", "info", "objects/info"]) mkdirSync(join(gitDir, folder), { recursive: true });
    for (const [name, content] of Object.entries(contents)) writeFileSync(join(gitDir, name), content);
    const shared = listFolder(origin.gitDir).filter((name) => /^(index$|sharedindex\.)/.test(name));
    for (const name of shared) copyFileSync(join(origin.gitDir, name), join(gitDir, name));
    for (const name of ["shallow", "info/exclude"])
      orUndefined(() => copyFileSync(join(origin.common, name), join(gitDir, name)));
  }
}
