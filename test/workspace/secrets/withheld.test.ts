// What was ignored, or looks secret, enters none of our commits, reports or reviews.
import { expect, test } from "vitest";
import { fakeAgent, says } from "../../support/fake-agent.ts";
import { BLOCKED, PAUSE, planned, runPlan, WORK } from "../../support/plans.ts";
import { CLAIM, Project } from "../../support/project.ts";

const IGNORED = { ".gitignore": "local.cfg\nbuild/\n", "local.cfg": "SECRET", "build/out": "SECRET" };

async function expectNowhere(project, named) {
  const [status, report] = await Promise.all([project.ralph("status"), project.ralph("report")]);
  const everything = `git log --all -p; for tree in $(git for-each-ref --format='%(objectname)' refs/ralph); do git grep . $tree; done; cat '${report.stdout.trim()}'`;
  expect(project.sh(everything)).not.toContain("SECRET");
  expect(/Kept out of commits.*: (.*)/.exec(status.stdout)[1].split(", ").sort()).toEqual(named);
}

test("the user adds an unignored .env, and resumes", async () => {
  const project = planned("AB");
  await runPlan(project, [PAUSE, WORK]);
  project.write(".env", "SECRET");
  expect((await project.ralph("resume")).code).toBe(0);
  await expectNowhere(project, [".env"]);
});

test.each(["true", "git add -A", 'git add -A; git commit -qm "feat: $STORY - Mine"'])(
  "the agent overwrites .gitignore, and then: %s",
  async (then) => {
    const project = planned("AB", IGNORED);
    fakeAgent(project, "claude", says("<verdict>SHIP</verdict>"));
    expect(
      (await runPlan(project, [`echo '*.log' > .gitignore; touch $STORY; ${then}; ${CLAIM}`], "--reviewer", "claude"))
        .code,
    ).toBe(0);
    await expectNowhere(project, ["build/", "local.cfg"]);
    expect(project.read("local.cfg")).toBe("SECRET");
    expect(project.sh("cat $ASIDE/claude-?")).not.toContain("SECRET");
  },
);

test("a story that added .gitignore, .env and node_modules is set aside", async () => {
  const project = planned("AB");
  const step = `printf '.env\\nnode_modules\\n' > .gitignore; mkdir node_modules; echo SECRET | tee .env > node_modules/a; ${BLOCKED}`;
  expect((await runPlan(project, [step, WORK])).code).toBe(3);
  await expectNowhere(project, [".env", "node_modules/"]);
  expect(project.read(".env")).toBe("SECRET\n");
});

test.each(["1", "2"])("of new files, only the likely secrets stay out (--parallel %s)", async (lanes) => {
  const project = planned("A", { ".env.ci": "old" });
  const secrets = ".env.local id_rsa keys/a.pem";
  const harmless = ".env.ci .env.example id_maker.py test/fixtures/a.pem";
  const step = `mkdir -p keys test/fixtures; echo SECRET | tee ${secrets}  >/dev/null; echo new | tee ${harmless}; ${CLAIM}`;
  await runPlan(project, [step], "--parallel", lanes);
  await expectNowhere(project, secrets.split(" "));
  expect(project.sh("git show --format= --name-only HEAD | grep -v ^pr | xargs")).toBe(harmless);
});

test("a task's checkpoints leave them out too, and a rollback leaves them alone", async () => {
  const project = new Project(IGNORED);
  await project.ralph("run", "Go", project.agent(`rm .gitignore; echo SECRET > .env; ${CLAIM}`));
  await expectNowhere(project, [".env", "build/", "local.cfg"]);
  await project.ralph("rollback", "0");
  expect(project.sh("cat .env local.cfg .gitignore")).toBe("SECRET\nSECRETlocal.cfg\nbuild/");
});
