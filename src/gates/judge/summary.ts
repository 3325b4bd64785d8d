import { posix } from "node:path";
import { attempt } from "../../common/errors.ts";
import { pathFrom } from "../../common/files.ts";
import { firstFew, oneLine } from "../../common/text.ts";
import { diffLines } from "../../git/diff.ts";
import { gitList, gitMaybe } from "../../git/git.ts";
import type { Repo } from "../../git/repo.ts";
import { roleByName } from "../../project/judge-files.ts";
import { FOCUSED, SKIPPED } from "../../project/markers.ts";
import type { Changes } from "../../state/events.ts";

const BUILD_FILE = /(^|\/)(setup\.cfg|pyproject\.toml|Makefile)$/;

const isTest = (path: string) => roleByName(path) === "test";

/** What changed between two trees, and what that did to the tests. It informs; it never blocks. */
export async function summarizeChanges(
  repo: Repo,
  dir: string,
  from: string,
  to: string,
  checks: string[],
): Promise<Changes> {
  const changes: Changes = { files: 0, insertions: 0, deletions: 0, tests: [] };
  if (from === to) return changes;
  const annotations = new Map<string, number>();
  let file = "";
  let inHunk = false;
  const read = (line: string) => {
    if (line.startsWith("diff --git")) inHunk = false;
    else if (line.startsWith("@@")) inHunk = true;
    else if (!inHunk) file = /^\+\+\+ "?b\/(.*?)"?\t?$/.exec(line)?.[1] ?? (line.startsWith("+++") ? "" : file);
    else if (/^[+-]/.test(line)) {
      const added = line.startsWith("+");
      changes[added ? "insertions" : "deletions"]++;
      const code = isTest(file) || /\.(rs|java|kt)$/.test(file) ? line.slice(0, 500) : "";
      const annotation = SKIPPED.test(code) ? "skipped" : FOCUSED.test(code) ? "focused" : "";
      // An annotation that only moved is not new.
      const key = `newly ${annotation} in ${file}: ${annotation && oneLine(line.slice(1), 80)}`;
      if (annotation) annotations.set(key, (annotations.get(key) ?? 0) + (added ? 1 : -1));
    }
  };
  await diffLines(repo, [[from, to]], read, ["-U0"]);

  const manifest = pathFrom(repo.top, `${dir}/package.json`);
  const [before = {}, after = {}] = await Promise.all([from, to].map((tree) => scriptsIn(repo, `${tree}:${manifest}`)));
  const used = scriptsUsed(checks, before);
  const words = [...checks, ...used.map((name) => before[name])].join(" ").split(/[\s"';&|=]+/);
  const named = words.map((word) => posix.join(posix.dirname(manifest), word));
  const entries = await gitList(repo, ["diff-tree", "-r", "-z", "-M", "--name-status", from, to]);
  for (let at = 0; at < entries.length; changes.files++) {
    const [status = "", path = "", renamed = ""] = entries.slice(at, at + 3);
    at += status.startsWith("R") ? 3 : 2;
    const gone = status === "D" || (status.startsWith("R") && !isTest(renamed));
    if (gone && isTest(path)) changes.tests.push(`test file deleted: ${path}`);
    else if (
      roleByName(path) === "setup" ||
      BUILD_FILE.test(path) ||
      (status !== "A" && named.includes(path) && !/\.xml$/.test(path))
    ) {
      changes.tests.push(`the check's script or configuration changed: ${path}`);
    }
  }
  for (const name of used.filter((each) => before[each] !== after[each])) {
    changes.tests.push(`the "${name}" script in ${manifest} changed to: ${oneLine(after[name] ?? "(none)", 80)}`);
  }
  changes.tests.push(
    ...[...annotations]
      .filter(([, count]) => count > 0)
      .slice(0, 1000)
      .map(([key]) => key),
  );
  return { ...changes, tests: firstFew(changes.tests, 20) };
}

async function scriptsIn(repo: Repo, object: string): Promise<Record<string, string>> {
  const text = (await gitMaybe(repo, ["cat-file", "blob", object])) ?? "";
  const { scripts, jest, mocha } = attempt(() => JSON.parse(text.trim()) as Record<string, object> | null) ?? {};
  const config = Object.entries({ ...scripts, jest, mocha }).filter(([, value]) => value);
  return Object.fromEntries(
    config.map(([name, value]) => [name, typeof value === "string" ? value : JSON.stringify(value)]),
  );
}

/** The npm scripts that the checks run, or "test" if there is no check. */
function scriptsUsed(checks: string[], scripts: Record<string, string>): string[] {
  const used = new Set(["test", "pretest", "jest", "mocha", ...checks.flatMap((check) => check.split(/\s+/))]);
  for (const name of used) {
    if (Object.hasOwn(scripts, name)) for (const word of scripts[name]?.split(/\s+/) ?? []) used.add(word);
  }
  return [...used].filter((name) => Object.hasOwn(scripts, name));
}
