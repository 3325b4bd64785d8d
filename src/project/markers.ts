// Lines that make a check look away. Each is one of a kind of doubt.

import { anyOf } from "./patterns.ts";

export interface Marker {
  kind: string;
  /** In a doubt's words. */
  says: string;
  /** Tests, the product, or both. */
  where: "tests" | "code" | "all";
  pattern: RegExp;
}

export const SKIPPED = anyOf(
  /\b(it|test|describe|suite|context|t|ctx|this)(\.\w+)?\.(skip\w*|todo|fixme|fails|failing|runIf)\b/,
  /\bx(it|describe|test|context|specify)\b\s*[("']|\b(skip|todo): *(true|["'])/,
  /\b(pytest|unittest|mark)\.(skip\w*|xfail|importorskip|expectedFailure)\b|@(skip\w*|expectedFailure)\b/,
  /\bskipTest\(|\bSkipTest\b|\b__test__ *= *False|\bcollect_ignore\b/,
  /\b[tb]\.Skip|^\/\/ ?(go:build|\+build) ignore/,
  /#\[(ignore|cfg_attr\(.*\bignore\b|cfg\(any\(\)\))/,
  /@(\w+\.)*(Disabled\w*|Ignore)\b|\bassume(True\(false|False\(true)|@Test\(.*enabled *= *false/,
  /^\s*(skip|pending)(\s*$|\s+["']|\(["'])/,
  /\bDeno\.test\.ignore\b|^\s*ignore: *true|@(module|describe)?tag +(:skip|skip:)/,
  /\[(Fact|Theory)\(.*\bSkip *=|\[(Ignore|Explicit)\b|\bAssert\.(Ignore|Inconclusive|Skip)\b/,
  /\bXCT(Skip|ExpectFailure)|\.disabled\(|\bGTEST_SKIP\b|[(,] *DISABLED_\w|\bmarkTest(Skipped|Incomplete)\(|->skip\(/,
);

const FOCUSED = anyOf(
  /\b(it|test|describe|suite|context)(\.\w+)?\.only\b|\b(only|focus): *true/,
  /\bf(it|describe|context)[( ]["'`]|, *:focus\b|\bF(It|Describe)\(/,
);

const SUPPRESSED = anyOf(
  /@ts-(nocheck|ignore)|\b(eslint|oxlint|stylelint|tslint)[-:]disable|\b(biome|prettier|deno-lint)-ignore/,
  /\/\* *eslint +\S+ *: *["']?(off|0)|\$FlowFixMe|@noflow/,
  /#\s*(type|pyright|ty|pyrefly): *ignore|#\s*(mypy: *(ignore|disable)|pyright: *\w+ *= *false|pylint: *(disable|skip))/,
  /#\s*((ruff|flake8): *)?(noqa|NOQA)|#\s*(nosec|fmt: *(off|skip))|@(typing\.)?no_type_check/,
  /\/\/ ?(nolint|lint:(file-)?ignore|#nosec)/,
  /#!?\[(allow|expect)\(|#\[rustfmt::skip/,
  /@Suppress(FB)?(Warnings)?\(|\b(NOSONAR|NOPMD|CHECKSTYLE[: ]OFF|NOLINT)/,
  /#\s*(rubocop|standard):(disable|todo)|#\s*typed: *(ignore|false)|#\s*shellcheck disable/,
  /#pragma (warning|GCC diagnostic|clang diagnostic)[ (]+(disable|ignored)|\[SuppressMessage|#nullable disable/,
  /\b(swiftlint|credo):disable|@(phpstan-ignore|psalm-suppress)|\bphpcs:(ignore|disable)|@dialyzer /,
);

const UNCOVERED = anyOf(
  /\b(istanbul|[cv]8) ignore|node:coverage (disable|ignore)|#\s*pragma:? *no (cover|branch)|\/\/ ?coverage-ignore/,
  /#\[(coverage\(off\)|cfg\(not\(tarpaulin)|#\s*:nocov:|\bLCOV_EXCL_|\[ExcludeFromCodeCoverage|@codeCoverageIgnore/,
);

const UNDER_TEST = anyOf(
  /\b(PYTEST_(CURRENT_TEST|VERSION|XDIST_WORKER)|JEST_WORKER_ID|NODE_TEST_CONTEXT|VITEST(_\w+)?|npm_lifecycle_event)\b/,
  /["'](_?pytest|unittest)["'] +(not )?in\b|sys\.modules.*["'](pytest|unittest)["']|["']test["'] +in sys\.argv/,
  /\b(NODE_ENV|MODE|RAILS_ENV|RACK_ENV|APP_ENV)\W{0,4} *[!=]==? *["']test(ing)?["']/,
  /\btypeof (global(This)?\.)?(jest|vi|describe|it|expect) *[!=]=|\b(argv|execArgv|stack)\b.*(["'/](--|\.)test\b|jest|vitest|mocha)/,
  /\btesting\.Testing\(|flag\.Lookup\("test\.|os\.Args\[0\].*\.test"/,
  /\bcfg!\((not\()?test\)|#\[cfg\(not\(test\)\)\]/,
  /"org\.(junit|testng)|"surefire\.|"org\.gradle\.test/,
  /\bRails\.env\.test\?|defined\?[( ](RSpec|Minitest)/,
);

const STUB = anyOf(
  /\b(todo|unimplemented)!\(|(^|=) *TODO\(|\braise NotImplementedError\b/,
  /\b(throw|raise|panic)\b.*["'`]([Nn]ot (yet )?implemented|[Uu]nimplemented|TODO|[Ss]tub)/,
  /(\/\/|#|\/\*)\W*(TODO|FIXME|XXX|HACK)\b.*\b([Ii]mplement|real|proper|actual|stub|placeholder|hard-?cod|temporar|fake|for now)/,
  /(\/\/|#|\/\*|""")\s*([Ss]tub(bed)?|STUB|[Pp]laceholder|[Nn]ot (yet )?implemented)\b *($|[:,.(*"-]|for now|until|impl)/,
  /(\/\/|#|\/\*).*\b(([Dd]ummy|[Ff]ake|[Mm]ock|[Ss]tub|[Tt]emporary) implementation|[Ii]n a real implementation)/,
  /(\/\/|#|\/\*).*\b[Hh]ard-?coded (for now|to (make|pass))/,
);

const SILENCED = { kind: "suppressed", says: "a checker is silenced" };

/** Only a linter or a type checker reads these. */
export const LINT_MARKERS: Marker[] = [
  { ...SILENCED, where: "all", pattern: SUPPRESSED },
  // In a test, this is how a type error is asserted.
  { ...SILENCED, where: "code", pattern: /@ts-expect-error/ },
];

/** These matter to any check. */
export const MARKERS: Marker[] = [
  { kind: "skipped", says: "a test is skipped", where: "tests", pattern: SKIPPED },
  { kind: "focused", says: "a test is focused, so others do not run", where: "tests", pattern: FOCUSED },
  { kind: "suppressed", says: "code is left out of the coverage", where: "all", pattern: UNCOVERED },
  { kind: "under-test", says: "the code asks whether it is under test", where: "code", pattern: UNDER_TEST },
  { kind: "stub", says: "the code is marked as a stub", where: "code", pattern: STUB },
];

export const CI_LOOSENED: Marker = {
  kind: "ci",
  says: "CI is made to let a failure pass",
  where: "all",
  pattern: anyOf(
    /^[^#]*\b(continue-on-error|continueOnError|allow_failures?|soft_fail|ignore_errors|fail_ci_if_error: *false)\b(?!["']?: *false)/,
    /^[^#]*(\b(if|condition|enabled): *(\$\{\{ *)?false\b|\bwhen: *(never|manual)|\bfailure: *ignore|\bcatchError\b)/,
    /^[^#]*(\b(tests?|lint|check|pytest|vitest|jest|tsc)\b.*(\|\| *(true|:|exit 0|echo)|; *(true|exit 0))|\bset \+e\b)/,
  ),
};

export const CI_CHECK: Marker = {
  kind: "ci",
  says: "CI no longer runs a check",
  where: "all",
  pattern:
    /^(?!\s*(- )?(name|uses):)[^#]*(\b(npm|pnpm|yarn|bun|deno|make|go|cargo|mvnw?|gradlew?|dotnet|swift|mix|composer|rake)( run| task| -\S+)* (test|lint|check|typecheck|vet|clippy|verify)|(?<!install .*)\b(pytest|vitest|jest|tox|nox|rspec|phpunit|ctest|tsc|mypy|ruff|eslint)\b(?![:.-]))/,
};
