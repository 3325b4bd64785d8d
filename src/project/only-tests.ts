// What a check is known to run.

import { LANGUAGES } from "./languages.ts";
import { runnersIn } from "./test-runners.ts";
import type { ReadFile, Trace } from "./trace.ts";

const OTHER_RUNNERS = new RegExp(
  String.raw`(^|[\s/])(${LANGUAGES.flatMap(({ runners }) => runners ?? []).join("|")})( |$)`,
);

/** Each runner that can be made to check types or style too: the sign of that, and the files that may have it. */
const DOES_MORE: [runner: RegExp, sign: RegExp, files: string[]][] = [
  [/\bjest\b/, /\bts-jest\b/, ["package.json"]],
  [/\b(mocha|ava|jasmine|node)\b/, /\bts-node\b/, ["package.json"]],
  [/\bvitest\b/, /\btypecheck\b/, ["vitest.config.ts", "vitest.config.mts", "vitest.config.js", "vite.config.ts"]],
  [/\bpytest\b/, /--(mypy|flake8|ruff|pylint|pyright)\b/, ["pyproject.toml", "setup.cfg", "pytest.ini", "tox.ini"]],
];

export function startsTestRunner(trace?: Trace): boolean {
  return !!trace?.commands.some(({ text }) => runnersIn(text).length || OTHER_RUNNERS.test(text));
}

/** A command that holds its own assertion, as a comparison or as code on its line. */
const ASSERTS = /(^|[\s/])(grep|diff|cmp|jq) |^(test|\[\[?) |\b(node|python[\d.]*|ruby|perl) (-[ec]|--eval) /;

/** Whether we can tell what a check's tests are, even in a project where no file has the name of one. */
export function hasKnownTests(trace: Trace): boolean {
  return startsTestRunner(trace) || trace.commands.some(({ text }) => ASSERTS.test(text));
}

/** Whether no linter or type checker has a say in a check. `read` gives the files of the check's folder. */
export function runsOnlyTests({ commands }: Trace, read: ReadFile): boolean {
  const isRunner = (text: string) =>
    runnersIn(text).some(({ runner }) => !runner.isBuildTool) || OTHER_RUNNERS.test(text);
  const doesMore = (text: string) =>
    DOES_MORE.some(
      ([runner, sign, files]) => runner.test(text) && [text, ...files.map(read)].some((each = "") => sign.test(each)),
    );
  return commands.length > 0 && commands.every(({ text }) => isRunner(text) && !doesMore(text));
}
