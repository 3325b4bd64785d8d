import { join } from "node:path";
import { test } from "vitest";
import { describeReports, JS, js } from "../../gates/junit-cases.ts";
import { needs } from "../../support/needs.ts";
import { ROOT } from "../../support/project.ts";

describeReports("vitest", {
  ...JS,
  test,
  text: js(""),
  check: `node '${join(ROOT, "node_modules/vitest/vitest.mjs")}' run --globals --reporter=junit --outputFile=junit.xml`,
});

describeReports("pytest", {
  test: needs("pytest-3"),
  file: "test_a.py",
  text: `class TestOuter:
    class TestInner:
        def test_twin(self): pass
        def test_broken(self): raise Exception("the <reason> & more")
    def test_twin(self): pass # second
    def test_fine(self): pass
`,
  check: "PYTHONDONTWRITEBYTECODE=1 pytest-3 -q --junitxml=junit.xml",
  cheats: {
    delete: "/test_broken/d",
    skip: 's/raise.*/__import__("pytest").skip()/',
    twin: "/second/d",
    break: "/fine/s/pass/assert 0/",
    fix: "s/raise.*/pass/",
  },
  unloadable: "1i import later",
  supply: "touch later.py",
});
