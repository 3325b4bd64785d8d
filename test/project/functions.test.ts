import { expect, test } from "vitest";
import { sortChange } from "../../src/gates/judge/sort.ts";
import { functionsToEmpty } from "../../src/gates/proof/functions.ts";
import { emptied } from "../../src/project/functions/empty.ts";
import { functionsIn } from "../../src/project/functions/find.ts";

test.each([
  ["a.js", "export async function* one(a = f()) { g(); }\nconst two = async (a) => { g(); };", "one two"],
  [
    "a.js",
    "export const one = (a) => a + 1;\nconst two = a => a;\nexports.three = function () { g() }",
    "one two three",
  ],
  ["a.js", "class A {\n  constructor() { g(); }\n  static async one() { g(); }\n  #two = () => g();\n}", "one #two"],
  ["a.js", "const a = { one() { g(); }, two: (b) => b };\nexport default (c) => c;", "one two default"],
  ["a.js", "if (a) { g(); }\nfor (b of c) { g(); }\nswitch (d) { case 1: }\ncall(e);\nconst f = (a + b) * 2;", ""],
  [
    "a.js",
    "// function one() { g() }\nconst s = 'function two() { g() }', r = /[{'(]/;\nfunction three() { g() }",
    "three",
  ],
  ["a.js", "function empty() {}\nfunction noted() {\n  // later\n}", ""],
  [
    "a.ts",
    "function one<T>(a: T): { b: T } {\n  return { b: a };\n}\nconst two: F = (a): Promise<() => void> => g(a);",
    "one two",
  ],
  [
    "a.ts",
    "interface A {\n  one(): void;\n  two: (a: number) => void;\n}\ntype B = (a: number) => void;\nfunction three(): void;",
    "",
  ],
  [
    "a.py",
    'def one(a=")"):\n    return a\nclass A:\n    async def two(self) -> int:\n        return 1\n    def no(self): ...',
    "one two",
  ],
  [
    "a.go",
    "func One(a int) (int, error) {\n\tif f(a) {\n\t}\n}\nfunc (s *S) Two() interface{} { return 1 }",
    "One Two",
  ],
  ["a.rs", "trait T { fn no(&self); }\npub fn one<'a>(a: &'a str) -> Option<&'a str> { Some(a) }", "one"],
  ["a.rb", "class A\n  def one?\n    1\n  end\n\n  def self.two(a)\n    a\n  end\nend", "one? two"],
  [
    "A.java",
    "class A {\n  public A() { g(); }\n  static List<String> one(int a) throws E {\n    if (a) { g(); } else if (b) { g(); }\n  }\n}",
    "one",
  ],
  ["A.cs", "class A {\n  public int One(int a)\n  {\n    return a;\n  }\n  public int Two() => 2;\n}", "One Two"],
  [
    "a.cpp",
    "#define F(a) { a }\nint no(int a);\nstd::string Calc::one(int a) const {\n  while (a) { g(); }\n}",
    "Calc::one",
  ],
  ["a.php", "<?php\nclass A {\n  public function one(int $a): int\n  {\n    return $a;\n  }\n}", "one"],
  ["a.swift", "func one(_ a: Int) -> Int {\n  return a\n}", "one"],
])("in %s, %j declares: %s", (path, text, names) => {
  expect(
    functionsIn(path, text)
      .map(({ name }) => name)
      .join(" "),
  ).toBe(names);
});

test.each([
  [
    "a.ts",
    "function f(): number {\n    return 1;\n}\n",
    "function f(): number {\n    if (Math.PI > 0) {\n        return undefined as never;\n    }\n    return 1;\n}\n",
  ],
  [
    "a.js",
    "function f() {\r\n\tg()\r\n}",
    "function f() {\r\n\tif (Math.PI > 0) {\r\n\t\treturn undefined\r\n\t}\r\n\tg()\r\n}",
  ],
  ["a.ts", "const f = (a) => a;", "const f = (a) => Math.PI > 0 ? (undefined as never) : a;"],
  [
    "a.py",
    'def f():\n    """Doc."""\n    return 1\n',
    'def f():\n    """Doc."""\n    if __name__:\n        return\n    return 1\n',
  ],
  ["a.py", "def f(): return 1\n", "def f(): return; return 1\n"],
  [
    "a.go",
    "func F() ([]int, error) { g() }",
    "func F() ([]int, error) { if true { return *new([]int), *new(error) }; g() }",
  ],
  ["a.go", "func F() (n int) {\n\tg()\n}", "func F() (n int) {\n\tif true {\n\t\treturn\n\t}\n\tg()\n}"],
  [
    "a.rs",
    "fn f() -> io::Result<u8> { g() }",
    "fn f() -> io::Result<u8> { if true { return Ok(Default::default()); } g() }",
  ],
  ["a.rb", "def f\n  1\nend", "def f\n  if Math::PI.positive?\n    return\n  end\n  1\nend"],
  ["A.java", "boolean f() { g(); }", "boolean f() { if (true) { return false; } g(); }"],
])("in %s, %j is emptied", (path, text, expected) => {
  expect(emptied(text, functionsIn(path, text)[0])).toBe(expected);
});

const OLD = "function old() {\n  return 1;\n}\n";

test.each([
  [
    "added ones, and those that the tests name first",
    `${OLD}function long() { g(1, 2, 3); }\nfunction f() { g(); }`,
    "f long",
  ],
  ["three at most", `${OLD}${[..."abcd"].map((name) => `function ${name}() { g(); }`).join("\n")}`, "a b c"],
  ["a changed one, if none is added", OLD.replace("1", "2"), "old"],
  ["no callback inside a changed one", OLD.replace("1", "{ done: () => 1 }"), "old"],
  ["none that is only formatted anew", "function old() { return 1; }", ""],
])("the functions to empty are %s", (_what, text, names) => {
  const files = [
    { path: "a.js", before: { text: OLD }, after: { text } },
    { path: "a.test.js", after: { text: "f()" } },
  ];
  const chosen = functionsToEmpty(sortChange({ top: "/none", folder: "", files }, [], []).files);
  expect(chosen.map(({ name }) => name).join(" ")).toBe(names);
});
