/** What is known of one test runner. */
export interface TestRunner {
  name: string;
  /** The words that start it, as a pattern. */
  program: string;
}

export const TEST_RUNNERS: TestRunner[] = [
  { name: "vitest", program: "vitest" },
  { name: "jest", program: "jest" },
  { name: "mocha", program: "mocha" },
  { name: "node --test", program: "(?:node|tsx)(?: --\\S+)*? --test" },
  { name: "pytest", program: "pytest(?:-3)?" },
  { name: "Go", program: "go test|gotestsum" },
  { name: "Cargo", program: "cargo (?:test|nextest run)" },
  { name: "Maven", program: "mvnw?(?: -\\S+)* (?:test|verify)" },
  { name: "Gradle", program: "gradlew?(?: -\\S+)* (?:test|check)" },
  { name: "RSpec", program: "rspec" },
];

const LAUNCHER = String.raw`(?:\w+=\S+|npx|bunx|yarn|(?:pnpm|bundle)(?: exec)?|(?:uv|poetry|pipenv) run|\S*python[\d.]* -m) `;

/** The test runners that some shell text starts, each with the words that start it. */
export function runnersIn(text: string): { runner: TestRunner; start: string }[] {
  return TEST_RUNNERS.flatMap((runner) => {
    const pattern = new RegExp(String.raw`(?<=^|[\s;&|(])(?:${LAUNCHER})*(?:\S*/)?(?:${runner.program})(?=$|[\s;&|)])`);
    const [start] = pattern.exec(text.slice(0, 2000)) ?? [];
    return start ? { runner, start } : [];
  });
}
