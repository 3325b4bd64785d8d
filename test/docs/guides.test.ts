// Each guide's commands are typed, and must print what the guide shows.
import { expect, test } from "vitest";
import { needs } from "../support/needs.ts";
import { blocksOf, PAGES } from "./pages.ts";
import { SCENES, withCommand } from "./scenes.ts";

const sessionsOf = (page) => blocksOf(page).filter(({ language }) => language === "console");

/** Without what differs from run to run: ids, commits, clocks, durations and spend. */
const steady = (text) =>
  text
    .replace(/\b([a-z]\d){2}\b/g, "ID")
    .replace(/\b[\da-f]{7}\b/g, "COMMIT")
    .replace(/^\d\d:\d\d:\d\d /gm, "CLOCK ")
    .replace(/ · [\d.]+s · .*/g, " · SPEND")
    .replace(/ · [\d.]+s/g, "")
    .trim();

/** "…" stands for anything. */
function patternOf(shown) {
  const parts = steady(shown).split(/\s*…\s*/);
  return new RegExp(`^${parts.map((part) => part.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&")).join("[\\s\\S]*")}$`);
}

test("every page that shows output has a scene", () => {
  expect(PAGES.filter((page) => sessionsOf(page).length).sort()).toEqual(Object.keys(SCENES).sort());
});

for (const [page, scene] of Object.entries(SCENES)) {
  (page.includes("overnight") ? needs("gh") : test)(page, async () => {
    const project = withCommand(await scene());
    for (const step of sessionsOf(page).flatMap(({ content }) => content.split(/^\$ /m).slice(1))) {
      const [command, ...shown] = step.split("\n");
      const { stdout } = await project.spawn("sh", ["-c", `${command} 2>&1`]).done;
      expect(steady(stdout), command).toMatch(patternOf(shown.join("\n")));
    }
  });
}
