// What a check is known to run.

import { LANGUAGES } from "./languages.ts";
import { runnersIn } from "./test-runners.ts";
import type { ReadFile, Trace } from "./trace.ts";

const OTHER_RUNNERS = new RegExp(
  String.raw`(^|[\s/])(${LANGUAGES.flatMap(({ runners }) => runners ?? []).join("|")})( |$)`,
);
/** These make a runner check types or style too. */
const DOES_MORE = /\bts-(jest|node)\b|--typecheck|\btypecheck *:|--(mypy|flake8|ruff|pylint|pyright)\b/;
const SETTINGS = ["package.json", "pyproject.toml", "setup.cfg", "pytest.ini", "tox.ini"];

export function startsTestRunner(trace?: Trace): boolean {
  return !!trace?.commands.some(({ text }) => runnersIn(text).length || OTHER_RUNNERS.test(text));
}

/** Whether no linter or type checker has a say in a check. `read` gives the files of the check's folder. */
export function runsOnlyTests({ commands }: Trace, read: ReadFile): boolean {
  const isRunner = (text: string) =>
    runnersIn(text).some(({ runner }) => !runner.isBuildTool) || OTHER_RUNNERS.test(text);
  const texts = commands.map(({ text }) => text);
  return (
    texts.length > 0 &&
    texts.every(isRunner) &&
    ![...texts, ...SETTINGS.map(read)].some((text = "") => DOES_MORE.test(text))
  );
}
