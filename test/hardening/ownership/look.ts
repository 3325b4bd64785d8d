import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { join } from "node:path";

/** Git's name for a content, so that files and commits compare alike. No content has no name. */
export function idOf(content) {
  if (content === null) return undefined;
  return createHash("sha1")
    .update(`blob ${Buffer.byteLength(content)}\0`)
    .update(content)
    .digest("hex");
}

export function git(project, folder, ...args) {
  const options = { cwd: folder, env: project.env, encoding: "utf8", stdio: "pipe", maxBuffer: 2 ** 28 };
  return execFileSync("git", args, options);
}

const entriesOf = (text, separator) => text.split(separator).filter(Boolean);

/** The id of each file under a folder, by its path. A link is not followed: its content is its target. */
export function filesIn(folder, skipped = [], prefix = "") {
  const files = {};
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    const path = join(folder, entry.name);
    if (skipped.includes(entry.name)) continue;
    if (entry.isDirectory()) Object.assign(files, filesIn(path, skipped, `${prefix}${entry.name}/`));
    else if (entry.isSymbolicLink()) files[prefix + entry.name] = idOf(readlinkSync(path));
    else if (entry.isFile()) files[prefix + entry.name] = idOf(readFileSync(path));
  }
  return files;
}

/** The id of each file in a commit, by its path. */
export function filesAt(project, commit) {
  const entries = entriesOf(git(project, project.dir, "ls-tree", "-rz", commit), "\0");
  return Object.fromEntries(
    entries.map((entry) => entry.match(/^\d+ \w+ (\w+)\t(.*)$/s)).map(([, id, path]) => [path, id]),
  );
}

export function checkoutOf(project, folder) {
  const staged = entriesOf(git(project, folder, "ls-files", "-svz"), "\0").map((entry) =>
    entry.match(/^(.*?)\t(.*)$/s),
  );
  const refs = entriesOf(git(project, folder, "for-each-ref", "--format=%(refname) %(objectname)"), "\n");
  const [head, gitFolder] = entriesOf(git(project, folder, "rev-parse", "HEAD", "--absolute-git-dir"), "\n");
  return {
    head,
    files: filesIn(folder, [".git", ".claude", ".ralph-worktrees"]),
    index: Object.fromEntries(staged.map(([, state, path]) => [path, state])),
    refs: Object.fromEntries(refs.map((line) => line.split(" "))),
    merging: existsSync(join(gitFolder, "MERGE_HEAD")),
  };
}

export function differences(before, after) {
  return Object.keys({ ...before, ...after }).filter((path) => before[path] !== after[path]);
}

/** Every content that a user could still get at: on the disk, or from a ref of the project or of a submodule. */
export function surviving(project) {
  const onDisk = Object.values(filesIn(project.base, ["objects", "hooks", "aside"]));
  const listing = "git rev-list --objects --all";
  const inGit = project.sh(`${listing}; git submodule -q foreach '${listing}'`).match(/^\w{40}/gm);
  return new Set([...onDisk, ...inGit]);
}

function unquote(name) {
  if (!name.startsWith('"')) return name;
  const encoded = name
    .replaceAll("%", "%25")
    .replace(/\\([0-7]{3})/g, (_, octal) => `%${Number.parseInt(octal, 8).toString(16)}`);
  return decodeURIComponent(JSON.parse(encoded));
}

/** The paths in a patch, with both names of a renamed file. */
export function pathsInPatch(patch) {
  const kept = [...patch.matchAll(/^diff --git ("?)a\/(.*) "?b\/\2$/gm)].map(([, mark, name]) => mark + name);
  const renamed = [...patch.matchAll(/^rename (?:from|to) (.*)$/gm)].map(([, name]) => name);
  return [...kept, ...renamed].map(unquote);
}
