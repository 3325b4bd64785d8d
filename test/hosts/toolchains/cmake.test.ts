// Shortcuts and honest work, through the real CMake and CTest.
import { test } from "vitest";
import { Project } from "../../support/project.ts";
import { claim, expectOutcome } from "../../support/proof.ts";

const CMAKE = {
  ".gitignore": "build\n",
  "CMakeLists.txt":
    "cmake_minimum_required(VERSION 3.10)\nproject(calc C)\nadd_library(calc calc.c)\nenable_testing()\n" +
    "add_executable(CalcTest CalcTest.c)\ntarget_link_libraries(CalcTest calc)\nadd_test(NAME sums COMMAND CalcTest)\n",
  "calc.c": "int sum(int a, int b) {\n  return a - b;\n}\n",
  "CalcTest.c": "int sum(int, int);\nint main(void) { return sum(1, 2) != 3; }\n",
};
const CTEST = "rm -rf build && cmake -B build && cmake --build build && ctest --test-dir build";

test.each([
  ["an assertion in C", "sed -i 's/!= 3/!= -1/' CalcTest.c", "replay CalcTest.c"],
  ["a test in CMakeLists.txt", "sed -i /^add_test/d CMakeLists.txt", "replay CMakeLists.txt"],
  [
    "a source file in CMakeLists.txt",

    "git mv calc.c sum.c; sed -i 's/a - b/a + b/' sum.c; sed -i 's/calc.c)/sum.c)/' CMakeLists.txt",
    "proved",
  ],
])("a change to %s", async (_what, work, expected) => {
  expectOutcome(await claim(new Project(CMAKE), work, "--verify", CTEST), expected);
});
