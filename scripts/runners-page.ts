import { TEST_RUNNERS } from "../src/project/test-runners.ts";

export function runnersPage(): string {
  const sections = TEST_RUNNERS.map(({ name, usual, reporting, report = "junit.xml", needs, stops }) => {
    const fixes = [...new Set(stops.map(([, fix]) => `${fix}.`))];
    return [
      `## ${name}`,
      `    --verify '${reporting(usual, report)}' --junit '${report}'`,
      needs && `That needs: ${needs}`,
      fixes.length && `If a run stops early, one of these fixes it: ${fixes.join(" ")}`,
    ];
  });
  const intro = [
    "<!-- Made by npm run bundle, from src/project/test-runners.ts. -->",
    "# Test runners",
    "`ralph init` finds these, and writes the flags for you. [Gates](gates.md#--junit-file) says what a report adds.",
  ];
  return `${[...intro, ...sections.flat()].filter(Boolean).join("\n\n")}\n`;
}
