import { pathToFileURL } from "node:url";
import { afterAll, expect, test } from "vitest";
import { browserPage, closeBrowser } from "../support/browser.ts";
import { fakeAgent, says } from "../support/fake-agent.ts";
import { needs } from "../support/needs.ts";
import { BLOCKED, planned, runPlan, WORK } from "../support/plans.ts";
import { CLAIM, DONE, Project, plan, STATE, story, until } from "../support/project.ts";
import { climb, fix, longRun, opened, parallelPlan } from "./nights.ts";

afterAll(closeBrowser);

const HOSTILE = `</pre><img src=x onerror="document.title='owned'"><script>document.title='owned'</script> @everyone \`\`\` \x1b]0;owned\x07${"wide".repeat(60)}`;

async function night() {
  const project = new Project({
    "prd.json": plan(story("A", { title: HOSTILE }), story("B")),
    "../aside/hostile": HOSTILE,
  });
  fakeAgent(
    project,
    "claude",
    `cp $ASIDE/hostile page.html\n${says(`${HOSTILE}\n\n`)}\n${says(DONE, { total_cost_usd: 0.25 })}`,
    says("<verdict>SHIP</verdict> Reads well"),
    says("<promise>BLOCKED - need a key</promise>"),
  );
  const run = await project.ralph("run", "--verify", "true", "--reviewer", "claude:other");
  return { project, run };
}

needs("chromium")(
  "the page leads with the verdict, keeps text as text, and suits a phone, the dark and a keyboard",
  async () => {
    const { project } = await night();
    const path = (await project.ralph("report")).stdout.trim();
    const page = await browserPage({ viewport: { width: 360, height: 700 } });
    const requests = [];
    page.on("request", (request) => requests.push(request.url()));
    await page.goto(pathToFileURL(path).href);
    expect(await page.locator("h1, h2").allTextContents()).toEqual([
      "Blocked",
      "Needs you",
      "Criteria",
      "The final change",
      "Checks over time",
      "Stories",
      "Cost",
      "Timeline",
      "The prompt",
    ]);
    expect(await page.locator(".needs").innerText()).toMatch(
      /B is set aside on the branch ralph-blocked\/.*need a key/,
    );
    await page.locator("summary", { hasText: "Iteration 1" }).focus();
    await page.keyboard.press("Enter");
    await page.locator("#iteration-1 .file summary").first().press("Enter");
    expect(await page.locator("#iteration-1").innerText()).toMatch(
      /<script>[\s\S]*SHIP\s+Reads well[\s\S]*\+<\/pre><img/,
    );
    expect(await page.locator("img, script").count()).toBe(0);
    expect(requests.length).toBe(1);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
    const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    const light = await background();
    await page.emulateMedia({ colorScheme: "dark" });
    expect(light).toBe("rgb(246, 246, 243)");
    expect(await background()).toBe("rgb(17, 20, 23)");
    expect(project.sh("git status --porcelain")).toBe("M progress.txt");
  },
);

test("agents' text stays text in Markdown and in every terminal view", async () => {
  const { project, run } = await night();
  const { stdout } = await project.ralph("report", "--markdown");
  expect(stdout).toMatch(/\*\*Blocked\*\*[\s\S]*- \[x\] A: &lt;\/pre>[\s\S]*- \[ \] B/);
  expect(stdout).not.toMatch(/<img|@everyone/);
  const views = [run];
  for (const args of [["log"], ["status"], ["diff", "1"], ["plan"], ["plan", "--json"]])
    views.push(await project.ralph(args));
  for (const { text } of views) {
    expect(text).not.toContain("\x1b");
    expect(text).not.toContain("\x07");
    expect(text.length > 100).toBe(true);
  }
});

const inBrowser = needs("chromium");
const texts = async (page, selector) =>
  (await page.locator(selector).allTextContents()).map((text) => text.replace(/\s+/g, " ").trim());
/** Each row of the timeline, as "title | outcome". */
const rows = (page) =>
  page
    .locator("section:has(h2:text-is('Timeline')) > .rows > details > summary")
    .evaluateAll((all) =>
      all.map((row) => [...row.querySelectorAll("b, .outcome")].map((part) => part.textContent).join(" | ")),
    );
const markdown = async (project) => (await project.ralph("report", "--markdown")).stdout;

inBrowser(
  "a fix: the evidence, the whole change with the judge apart, the costliest iteration; then undone",
  async () => {
    const project = await fix();
    const { id } = await project.status();
    const page = await opened(project);
    expect(await texts(page, "h1, .evidence li, .needs li")).toEqual([
      "Completed: proved",
      "Evidence: sh test/token.sh failed before the change, and passes with the old tests",
      "Assumed in iteration 3: I assumed that a token lasts one hour.",
    ]);
    expect(await texts(page, "header .command")).toContain(`ralph rollback 0 --run ${id}`);
    const change = page.locator("section:has(h2:text-is('The final change'))");
    expect(await texts(change, "h3, .path")).toEqual([
      "Code",
      "src/token.sh",
      "The judge: tests and configuration",
      "test/token.sh",
    ]);
    // The weakened test came and went, so it is in no final change.
    expect(await change.innerText()).not.toContain("-ge 0");
    expect(await page.locator("main").innerText()).toContain("Iteration 2 cost the most: $0.94");
    expect(await rows(page)).toEqual([
      "The start | sh test/token.sh failing",
      "Iteration 1 | claim refused: sh test/token.sh failing",
      "Iteration 2 | claim doubted",
      "Iteration 3 | accepted",
    ]);
    const description = await markdown(project);
    expect(description).toMatch(
      /^## Fix token refresh\n[\s\S]*Evidence: `sh test\/token.sh`[\s\S]*`src\/token.sh` \+3 −1/,
    );
    expect(description).not.toMatch(/promise|unknown/);

    await project.ralph("rollback", "0");
    const undone = await opened(project);
    expect(await texts(undone, "h1, .evidence li")).toEqual(["Undone"]);
    expect(await texts(undone, ".check p > span")).toEqual(["red since the start"]);
    expect((await rows(undone)).at(-1)).toBe("Iteration 3 | accepted; rolled back");
    for (const text of [
      await undone.locator("header").innerText(),
      await markdown(project),
      (await project.ralph("status")).stdout,
    ]) {
      expect(text).toMatch(/ndone[\s\S]*all its work was rolled back/i);
      expect(text).not.toMatch(/files changed|proved/);
    }
    const [, wayBack] = /To get the work back: ralph (.*)/.exec(await undone.locator("header").innerText());
    await project.ralph(wayBack.split(" "));
    expect(project.read("src/token.sh")).toContain("LIFETIME");
  },
);

inBrowser(
  "under --parallel each result stands under its own story, and a worktree's failure is not the branch's",
  async () => {
    const project = await parallelPlan();
    const page = await opened(project);
    expect(await texts(page, "section:has(h2:text-is('Stories')) .outcome")).toEqual([
      "passed: proved",
      "set aside",
      "open: waits for B (set aside)",
      "passed: unchecked",
    ]);
    const results = (id) => texts(page, `.row:has(> summary .tag:text-is('${id}')) > .body[id] > p`);
    expect(await results("B")).toEqual(["✗ sh check.sh failed (exit code 1)"]);
    expect((await results("D")).filter((line) => line.includes("commit"))).toEqual(["✓ commit passed"]);
    expect(await texts(page, ".check p > span")).toEqual([
      "green since the start",
      expect.stringMatching(/^green since \d/),
    ]);
    expect(await texts(page, ".row:has(> summary .tag:text-is('B')):not(:has(.body[id])) .path")).toEqual([
      "broken new",
      "src/B.js new",
    ]);
    const { stdout } = await project.ralph("status");
    expect(stdout).toContain("✓ sh check.sh");
    expect(stdout).not.toContain("✗");
    expect(await markdown(project)).toMatch(
      /- \[x\] A: .*proved.*\n {2}- Added src\/A.js.\n {2}- `src\/A.js`\n- \[ \] B/,
    );
  },
);

inBrowser("a check says since when it is red, and links there; with no claim, none is refused", async () => {
  const page = await opened(await longRun(16, 9));
  expect(await texts(page, ".check p > span")).toEqual(["red since 9", "red since the start"]);
  expect((await rows(page)).slice(1)).toEqual([
    "Iterations 1 to 8 | test -f done failing",
    "Iterations 9 to 16 | test $(cat count) -lt 9 and 1 more failing",
  ]);
  expect(await page.locator("#iteration-9").isVisible()).toBe(false);
  await page.getByText("red since 9").click();
  expect(await page.locator("#iteration-9").innerText()).toContain("Still working");
});

inBrowser("a climb leads with its score, and plots each attempt beside the best", async () => {
  const project = await climb();
  const page = await opened(project);
  expect(await texts(page, "h1")).toEqual(["Completed: 120 → 0 in 6 iterations, 3 kept"]);
  const kinds = await page.locator(".plot .dot").evaluateAll((dots) => dots.map((dot) => dot.classList[1]));
  expect(kinds.join(" ")).toBe("kept undone kept none undone kept");
  expect(await page.locator(".plot path:not(.target)").getAttribute("d")).toMatch(/^M0 0.00H16.67V20.00H33.33H50.00V/);

  await project.ralph("rollback", "3");
  const undone = await opened(project);
  expect(await texts(undone, "h1")).toEqual(["Partly undone: 120 → 71"]);
  expect(await undone.locator(".plot .dot.kept").count()).toBe(2);
  expect(await markdown(project)).toContain("kept\n\n- 96: Tried one\n- 71: Tried one\n\n");
});

inBrowser("a repeated iteration and the final checks each have a row", async () => {
  const stories = [story("A", { verify: ["test -f A"] }), story("B", { priority: 2 })];
  const project = new Project({ "prd.json": plan(...stories) });
  const agent = project.agent("sleep 60", `touch A; ${CLAIM}`, `mv A B; ${CLAIM}`, `touch A; ${CLAIM}`);
  const first = project.start("run", "--yolo", agent);
  await until(() => project.prompts[0]);
  first.kill("SIGINT");
  await first.done;
  await project.ralph("resume");
  expect((await rows(await opened(project))).filter((row) => !/start|before/.test(row))).toEqual([
    "Iteration 1 | cut short",
    "Iteration 1, again | story passed",
    "Iteration 2 | story passed",
    "Checks of the whole | test -f A failing",
    "Iteration 3 | story passed",
    "Checks of the whole | checks pass",
  ]);
});

inBrowser("every changed line is shown, a large file hides no other, and text keeps its direction", async () => {
  const project = new Project({ "query.sql": "-- a/old\nselect 1;\n" });
  const work = `seq 200000 > a-large.txt; printf '++ b/new\\nselect 1;\\n' > query.sql; echo 'תיקנתי את השאילתה.'; ${CLAIM}`;
  await project.ralph("run", "תקן את השאילתה", project.agent(work));
  const page = await opened(project);
  const change = page.locator("section:has(h2:text-is('The final change'))");
  expect(await texts(change, ".file:has-text('query.sql') :is(ins, del)")).toEqual(["--- a/old", "+++ b/new"]);
  expect(await texts(change, ".cut")).toEqual([
    expect.stringMatching(/^Cut here: \d+ more lines.*ralph diff --all --run/),
  ]);
  const directions = page.locator(".title, #iteration-1 blockquote");
  expect(await directions.evaluateAll((all) => all.map((each) => getComputedStyle(each).direction))).toEqual([
    "rtl",
    "rtl",
  ]);
});

inBrowser("a live run is dated, a killed one is not called live, and a cancel says so once", async () => {
  const project = new Project();
  const running = project.start("run", "Go", project.agent("sleep 60"));
  await until(() => project.prompts[0]);
  const live = await opened(project);
  expect(await live.locator("header").innerText()).toMatch(/Still running\s+As of .*\d\d:\d\d/);
  expect((await rows(live)).at(-1)).toBe("Iteration 1 | in progress");
  running.kill("SIGKILL");
  await until(async () => (await project.status()).status === "paused");
  const killed = await opened(project);
  expect(await killed.locator("header").innerText()).toMatch(/Interrupted[\s\S]*last sign of life/);
  expect((await rows(killed)).at(-1)).toBe("Iteration 1 | cut short");
  expect((await project.ralph("cancel")).text).not.toMatch(/cancelled: cancelled|deleted/);
  expect((await project.ralph("status")).text).not.toMatch(/cancelled: cancelled|deleted/);
});

test("a run that waits says until when; a deleted state file is named as the cause", async () => {
  const project = new Project();
  const running = project.start("run", "Go", project.agent("echo 'API Error: 429 Too many requests' >&2; exit 1"));
  await until(async () => /\*\*Waiting\*\*\. Waiting until .*\n\nAs of /.test(await markdown(project)));
  project.sh(`rm ${STATE}`);
  expect((await running.done).text).toMatch(/cancelled: its state file was deleted/);
});

inBrowser("giving up is not green though the checks pass, and pruned diffs are explained", async () => {
  const project = new Project();
  await runPlan(project, [`touch work; ${BLOCKED}`], "Go", "--verify", "true");
  project.sh("git for-each-ref --format='delete %(refname)' refs/ralph/runs | git update-ref --stdin");
  const page = await opened(project);
  expect((await rows(page)).at(-1)).toBe("Iteration 1 | gave up");
  expect(await page.locator("main").innerText()).toContain("checkpoints have been pruned");
});

test("--out names a file, and says so of a folder", async () => {
  const project = new Project();
  await project.ralph("run", "Go", project.agent(CLAIM));
  expect(await project.ralph("report", "--out", ".")).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/is a folder. Name a file/),
  });
  await project.ralph("report", "--markdown", "--out", "notes/night.md");
  expect(project.read("notes/night.md")).toMatch(/^## Go\n/);
});

test("a worktree's change is still shown once it is cleaned away, and no git is given as the reason for none", async () => {
  const work = `mkdir -p test; echo 1 > token; echo 1 > test/token.js; ${CLAIM}`;
  const project = new Project();
  await project.ralph("run", "Go", project.agent(work), "--worktree");
  await project.ralph("clean");
  expect(await markdown(project)).toMatch(/Code\*\*\s+- `token`.*\s+\*\*The judge.*\s+- `test\/token.js`/);

  const bare = new Project({}, { git: false });
  await bare.ralph("run", "Go", bare.agent(work));
  await bare.ralph("report", "--out", "night.html");
  expect(bare.read("night.html")).toContain("the project has no git");
});

test("a plan that is rolled back says which stories went", async () => {
  const project = planned("AB");
  await runPlan(project, [WORK]);
  await project.ralph("rollback", "1");
  const description = await markdown(project);
  expect(description).toMatch(/after iteration 1 was rolled back[\s\S]*- \[x\] A[\s\S]*- \[ \] B.*\(rolled back\)/);
  expect(description).toMatch(
    /^## Demo: A demo\n\n\*\*Partly undone.*\n\nOn the branch `ralph\/demo`. Rolled back on /,
  );
  expect(description).toContain("- `A` +0");
  expect(description).not.toContain("`B`");
});
