// The usual names of the files that judge a project, and how its tests are declared. One row for each language.

import { file, folder } from "./patterns.ts";

export interface Language {
  name: string;
  /** Of its source files. */
  endings: string;
  /** Patterns for the paths of tests, besides the names that all languages use. */
  tests?: string[];
  /** Patterns for the paths of set-up and configuration. */
  setup?: string[];
  /** Patterns for the paths of the files that name the dependencies. */
  manifests?: string[];
  /** Its last group is the test's name. */
  declaresTest?: RegExp;
  /** Commands that run tests and nothing else, besides those in test-runners.ts. */
  runners?: string;
}

const JS_TOOLS = "vitest|vite|jest|playwright|karma|cypress|ava|wdio|babel|eslint|prettier|stylelint|nyc|c8|stryker|xo";
const named = (endings: string) => String.raw`[a-z\d](Tests?|IT|Specs?|TestCase)\.(${endings})$`;

export const LANGUAGES: Language[] = [
  {
    name: "JavaScript",
    endings: "[cm]?[jt]sx?|vue|svelte|astro",
    tests: [folder("__tests?__|cypress"), String.raw`\.(cy|e2e)\.\w+$`],
    setup: [
      file(String.raw`(${JS_TOOLS})([.-][\w-]+)?[.-](config|conf|workspace|setup|preset)([.-][\w.-]+)?`),
      file(String.raw`\.(mocha|eslint|prettier|stylelint|babel|nyc|c8|tap|swc|jshint|oxlint|npm)rc(\.\w+)?`),
      file(String.raw`\.(eslint|prettier|stylelint)ignore|[tj]sconfig[\w.-]*\.json|biome\.jsonc?|\.flowconfig`),
      file(String.raw`mocha\.opts|jasmine\.json|turbo\.json`),
      file(String.raw`(setup[_-]?[Tt]ests?|tests?[._-]?[Ss]etup|global[._-]?([Ss]etup|[Tt]eardown))\.\w+`),
      folder("__mocks__"),
    ],
    manifests: [file(String.raw`package(-lock)?\.json|(pnpm-lock|pnpm-workspace)\.yaml`)],
    declaresTest:
      /(?<![\w$.])(?:t\.|Deno\.)?[xf]?(?:it|test|specify)(?:\.\w+)*(?:\([^()]{0,500}\))?\(\s*(?:\{\s*name: *)?(["'`])(.{0,300}?)\1/g,
    runners: "ava|tape|uvu|jasmine|playwright test",
  },
  { name: "Deno", endings: "[jt]sx?", manifests: [file(String.raw`deno\.jsonc?`)] },
  {
    name: "Bun",
    endings: "[jt]sx?",
    setup: [file(String.raw`bunfig\.toml`)],
    manifests: [file(String.raw`bun\.lockb`)],
    runners: "bun test",
  },
  {
    name: "Python",
    endings: "pyi?",
    setup: [
      file(String.raw`conftest\.py|(site|user)customize\.py|\.?pytest\.(ini|toml)|tox\.(ini|toml)|noxfile\.py`),
      file(String.raw`\.coveragerc|\.?mypy\.ini|pyrightconfig\.json|\.?ruff\.toml|\.flake8|\.?pylintrc`),
    ],
    manifests: [file(String.raw`pyproject\.toml|setup\.(py|cfg)|requirements[\w.-]*\.txt|Pipfile`)],
    declaresTest: /^[ \t]*(?:async )?def (test\w*)\(/gm,
    runners: "unittest",
  },
  {
    name: "Go",
    endings: "go",
    setup: [file(String.raw`\.golangci\.\w+|staticcheck\.conf|\.testcoverage\.ya?ml`)],
    manifests: [file(String.raw`go\.(mod|sum|work)`)],
    declaresTest: /^func ((?:Test|Example|Fuzz)\w*)\(/gm,
  },
  {
    name: "Rust",
    endings: "rs",
    setup: [file(String.raw`\.?(clippy|rustfmt|tarpaulin)\.toml|nextest\.toml|\.cargo/config(\.toml)?`)],
    manifests: [file(String.raw`Cargo\.toml`)],
    declaresTest: /^[ \t]*#\[(?:\w+::)?(?:rs)?test\b.*?\]\s*(?:#\[.*\]\s*)*(?:pub )?(?:async )?fn (\w+)/gm,
  },
  {
    name: "Java",
    endings: "java|kts?|scala|groovy",
    tests: [named("java|kt|scala|groovy"), folder("testFixtures|androidTest")],
    setup: [file(String.raw`(checkstyle|pmd|spotbugs|testng)[\w-]*\.xml|junit-platform\.properties|\.mvn/\w+\.config`)],
    manifests: [file(String.raw`pom\.xml`), String.raw`\.gradle(\.kts)?$`],
    declaresTest: /^[ \t]*@(?:Parameterized|Repeated)?Test\b[^{;]{0,500}?(?:void|fun) `?([\w ]+)`?\(/gm,
  },
  {
    name: "Ruby",
    endings: "rb",
    setup: [
      file(String.raw`\.rspec|\.simplecov|\.rubocop[\w-]*\.yml|\.standard\.yml|(spec|test|rails)_helper\.rb|Rakefile`),
      folder("spec/support"),
    ],
    manifests: [file("Gemfile"), String.raw`\.gemspec$`],
    declaresTest: /^[ \t]*(?:def (?=test_)|[xf]?(?:it|specify|test|scenario)[ (]+["'])([^"'\n(]+)/gm,
  },
  {
    name: ".NET",
    endings: "cs|fs|vb",
    tests: [named("cs|fs|vb"), folder(String.raw`[^/]+\.\w*(Tests?|Specs)(\.[^/]+)?`)],
    setup: [
      String.raw`\.(runsettings|ruleset|globalconfig|slnf)$`,
      file(String.raw`xunit\.runner\.json|testconfig\.json|Directory\.Build\.(props|targets|rsp)`),
    ],
    manifests: [String.raw`\.([cf]s|vb)proj$|\.slnx?$`, file(String.raw`Directory\.Packages\.props|global\.json`)],
    declaresTest:
      /^[ \t]*\[<?(?:Fact|Theory|Test|TestCase|(?:Data)?TestMethod)\b[^{;]{0,1000}?(?:void|Task|let) `*([\w ]+?)`* ?\(/gm,
  },
  {
    name: "Swift",
    endings: "swift|mm?",
    tests: [named("swift|mm?"), folder("([A-Z][^/]*)?Tests")],
    setup: [String.raw`\.(xctestplan|xcscheme)$`, file(String.raw`\.swift(lint\.yml|format|-format)`)],
    manifests: [file(String.raw`Package\.(swift|resolved)|Podfile`)],
    declaresTest: /^[ \t]*(?:@Test\b[^{]{0,500}?func |(?:@?\w+ )*func (?=test))(\w+)\(/gm,
  },
  {
    name: "C and C++",
    endings: "c|cc|cpp|cxx|h|hh|hpp",
    tests: [named("c|cc|cpp|cxx|h|hpp"), file(String.raw`(Test[A-Z]\w*|(check|tst)_\w+)\.(c|cc|cpp|cxx)`)],
    setup: [file(String.raw`CTest\w*\.cmake|CMake(User)?Presets\.json|\.clang-(tidy|format)`)],
    manifests: [file(String.raw`CMakeLists\.txt|meson\.build|conanfile\.\w+|vcpkg\.json`), String.raw`\.cmake$`],
    declaresTest:
      /^[ \t]*(?:(?:TYPED_)?TEST(?:_[FP]|_CASE)?|BOOST_AUTO_TEST_CASE|SCENARIO|START_TEST) ?\(([^()]{1,300})\)/gm,
    runners: "ctest",
  },
  {
    name: "PHP",
    endings: "php",
    tests: [named("php"), String.raw`Cest\.php$|\.phpt$`],
    setup: [
      file(String.raw`\.?(phpunit|psalm|phpcs|phpstan|behat|codeception)[\w.-]*\.(xml|neon|yml)(\.dist)?|Pest\.php`),
    ],
    manifests: [file(String.raw`composer\.json`)],
    declaresTest:
      /^[ \t]*(?:(?:public )?function (?=test)|#\[Test\][^{]{0,500}?function |(?:it|test)\(["'])([^"'\n(]+)/gm,
    runners: "phpunit|pest",
  },
  {
    name: "Elixir",
    endings: "exs?",
    setup: [
      file(String.raw`test_helper\.exs|config/test\.exs|\.(credo|formatter|dialyzer_ignore)\.exs|coveralls\.json`),
    ],
    manifests: [file(String.raw`mix\.exs`)],
    declaresTest: /^[ \t]*(?:test|property) "([^"\n]+)"/gm,
  },
  {
    name: "Perl",
    endings: "pl|pm|t",
    tests: [String.raw`^x?t/|\.t$`],
    setup: [file(String.raw`\.(prove|perlcritic)rc`)],
    manifests: [file(String.raw`cpanfile|dist\.ini|(Makefile|Build)\.PL`)],
    declaresTest: /^[ \t]*subtest[ (]+["']([^"'\n]+)/gm,
    runners: "prove",
  },
  {
    name: "Others",
    endings: "sh|bash|dart|lua|zig|hs|ml|clj[cs]?|erl|jl|R|nim|sol|elm",
    tests: [named("hs"), String.raw`\.bats$|_SUITE\.erl$`],
    setup: [file(String.raw`\.busted`)],
  },
];

const BY_ENDING = LANGUAGES.map((language) => [new RegExp(String.raw`\.(${language.endings})$`), language] as const);

export function languageOf(path: string): Language | undefined {
  return BY_ENDING.find(([ending]) => ending.test(path))?.[1];
}
