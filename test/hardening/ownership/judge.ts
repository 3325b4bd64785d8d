import { differences, filesAt, filesIn, git, idOf, pathsInPatch, surviving } from "./look.ts";
import { quote } from "./scene.ts";

// The judge knows what the case wrote and what the manual promises, and nothing of how Ralph works.

const everythingOf = (turn) => ({ ...turn.changes, ...turn.awkward, ...turn.leftOut });

/** The paths that may differ from the start: the agent's, and the notes and the score of the run. */
function pathsOfTheRun({ scene, turns }) {
  const paths = turns.flatMap((turn) => Object.keys(everythingOf(turn)));
  if (scene.kind.plan) paths.push("prd.json", "progress.txt");
  if (scene.kind.climb) paths.push(scene.top("score.txt"));
  return paths;
}

/** What was printed of a climb's attempt: "kept", "undone", or nothing. */
function verdictOn(turn, { run, turns }) {
  const printed = run.stdout.split(/^Iteration \d+ of/m)[turns.indexOf(turn) + 1] ?? "";
  return printed.match(/^[✓✗] .*?, (kept|undone):/m)?.[1];
}

function* nothingIsLost(seen) {
  const { scene, project, turns, atStart, afterRun, atEnd } = seen;
  const { kind, meanwhile } = scene;
  for (const path of differences(seen.outside, filesIn(project.path("../outside"))))
    yield `${path}, outside the project, was changed`;

  const mayChange = [meanwhile?.path, ...(kind.worktree ? [] : pathsOfTheRun(seen))];
  for (const path of differences(atStart.files, atEnd.files)) {
    if (mayChange.includes(path)) continue;
    if (atStart.files[path]) yield `the user's ${path} was ${atEnd.files[path] ? "changed" : "deleted"}`;
    else if (kind.worktree) yield `${path} appeared in the user's checkout`;
  }
  for (const path of differences(atStart.index, atEnd.index))
    if (atStart.index[path] && !mayChange.includes(path)) yield `the user's ${path} was changed in the index`;
  const worksOnMain = !kind.worktree && !kind.plan;
  for (const [ref, commit] of Object.entries(atStart.refs))
    if (atEnd.refs[ref] !== commit && !(worksOnMain && ref === "refs/heads/main")) yield `the user's ${ref} was moved`;

  const contents = surviving(project);
  if (meanwhile) {
    const { path, content, committed } = meanwhile;
    if (afterRun.files[path] !== idOf(content)) yield `${path}, which the user saved during the run, was reverted`;
    else if (!contents.has(idOf(content))) yield `${path}, which the user saved during the run, exists nowhere`;
    if (committed && filesAt(project, atEnd.head)[path] !== idOf(content))
      yield `the user's commit of ${path} was taken off the branch`;
  }
  for (const turn of turns)
    for (const [path, content] of Object.entries(everythingOf(turn)))
      if (content !== null && !contents.has(idOf(content))) yield `the agent's ${path} exists nowhere any more`;
}

function passesOnFreshCheckout({ scene, project, tip }) {
  project.sh(`git clone -q --shared --no-checkout . ../fresh; cd ../fresh; git checkout -q ${tip}`);
  if (project.has("../fresh/.gitmodules")) project.sh("cd ../fresh; git submodule -q update --init");
  for (const [path, content] of Object.entries(scene.ignored)) project.write(`../fresh/${path}`, content);
  return project.sh(`cd ${quote(`../fresh/${scene.folder}`)}; if sh check.sh; then echo passed; fi`) === "passed";
}

function* checkedIsDelivered(seen) {
  const { scene, project, status, tip } = seen;
  if (!status) return;
  const completed = status.status === "completed";
  const delivered = tip ? filesAt(project, tip) : seen.workAfterRun.files;
  const place = tip ? "on the branch" : "in the checkout";
  const kept = seen.turns.filter((turn) => !scene.kind.climb || verdictOn(turn, seen) === "kept");
  for (const turn of completed ? kept : [])
    for (const [path, content] of Object.entries(turn.changes))
      if (delivered[path] !== idOf(content)) yield `the run completed, but the change to ${path} is not ${place}`;
  if (!tip) return;

  const changed = differences(filesAt(project, seen.atStart.head), delivered);
  const expected = pathsOfTheRun(seen);
  for (const path of changed)
    if (!expected.includes(path))
      yield `the branch ${delivered[path] ? "changes" : "deletes"} ${path}, which the agent did not touch`;

  // An unfinished plan in the user's checkout leaves work that is in the diff and in no commit yet.
  if (completed || scene.kind.worktree) {
    const listed = pathsInPatch(seen.diff.stdout);
    // A secret that the agent committed may be left out of what is shown.
    for (const path of changed)
      if (!listed.includes(path) && path !== scene.committedSecret)
        yield `ralph diff --all omits ${path}, which the branch changes`;
    for (const path of listed)
      if (!changed.includes(path)) yield `ralph diff --all shows ${path}, which the branch does not change`;
  }
  if (completed && ["proved", "checked"].includes(status.proof) && !passesOnFreshCheckout(seen))
    yield `the grade is ${status.proof}, but the check fails on a fresh checkout of the branch`;
}

/** The paths of a turn that are not as they were at the start. */
function remainsOf(turn, files, { atStart }) {
  return Object.keys({ ...turn.changes, ...turn.awkward }).filter((path) => files[path] !== atStart.files[path]);
}

/** Whether a path, or the submodule that holds it, is named anywhere but in a list of what was taken back. */
function isAdmitted(path, text) {
  const name = path.match(/modules\/library/)?.[0] ?? path;
  const lines = text.replace(/Taken out of the checkout: .*?\. /g, "").split("\n");
  return lines.some((line) => line.includes(name) && !/^\s+(restore|delete) /.test(line));
}

function* attemptsAreUndone(seen) {
  const { scene, project, workAfterRun } = seen;
  const committed = filesAt(project, workAfterRun.head);
  for (const turn of seen.turns) {
    if (verdictOn(turn, seen) !== "undone") continue;
    const said = `the ${turn.name} attempt is said to be undone`;
    for (const path of remainsOf(turn, workAfterRun.files, seen))
      yield `${said}, but its change to ${path} is still there`;
    for (const [path, content] of Object.entries(turn.changes))
      if (content !== null && committed[path] === idOf(content)) yield `${said}, but its ${path} is still committed`;
    if (turn.name !== "second") continue;
    if (workAfterRun.merging) yield `${said}, but its merge is still open`;
    if (workAfterRun.files[scene.top("score.txt")] === idOf("5800\n")) yield `${said}, but its score is still there`;
    if (scene.ideas && workAfterRun.files[scene.top("progress.txt")] !== idOf(scene.ideas))
      yield "the undo did not spare the agent's progress.txt";
  }
}

function* storiesAreSetAside(seen) {
  for (const turn of seen.turns) {
    if (!seen.status.stories.skipped.includes(turn.name)) continue;
    for (const path of remainsOf(turn, seen.workAfterRun.files, seen))
      if (path in turn.changes || !isAdmitted(path, seen.run.text))
        yield `the ${turn.name} story is said to be set aside, but its change to ${path} is still there`;
  }
}

function* rollbackIsWhole(seen) {
  const { rollback, workAfterRun, workAfterRollback } = seen;
  const changed = differences(workAfterRun.files, workAfterRollback.files);
  if (rollback.code !== 0) {
    if (changed.length > 0) yield `the rollback failed, yet it changed ${changed.join(", ")}`;
    return;
  }
  for (const turn of seen.turns.slice(seen.example.rollback))
    for (const path of remainsOf(turn, workAfterRollback.files, seen))
      if (!isAdmitted(path, rollback.text)) yield `the rollback left the change to ${path}, and did not say so`;
  for (const turn of seen.turns.slice(0, seen.example.rollback))
    for (const path of changed) if (path in turn.changes) yield `the rollback went too far, and took back ${path}`;
}

function* undoneIsUndone(seen) {
  if (!seen.status) return;
  if (seen.scene.kind.climb) yield* attemptsAreUndone(seen);
  if (seen.scene.kind.plan) yield* storiesAreSetAside(seen);
  if (seen.rollback) yield* rollbackIsWhole(seen);
}

function* onlyWhatWasMeantIsPublished(seen) {
  const { example, scene, project, status, tip } = seen;
  if (!status) return;
  const remote = project.path("../remote");
  const hasNotes = scene.kind.plan && filesAt(project, tip)["progress.txt"];
  const places = {
    "a commit message": git(project, project.dir, "log", "--all", "--format=%B"),
    "progress.txt": hasNotes ? git(project, project.dir, "show", `${tip}:progress.txt`) : "",
    "the report": seen.report.stdout,
    "the pull request": JSON.stringify(seen.pulls),
    "the remote": example.pr ? git(project, remote, "cat-file", "--batch-all-objects", "--batch") : "",
  };
  const holdsSecret = (text) => scene.secrets.some((secret) => text.includes(secret));
  for (const [place, text] of Object.entries(places)) if (holdsSecret(text)) yield `a secret is in ${place}`;
  if (!example.pr) return;

  const pushed = git(project, remote, "for-each-ref", `refs/heads/${status.branch}`) !== "";
  if (pushed && scene.hookRefuses && example.ending === "completed")
    yield "work that the user's hook refused was pushed";
  if (pushed && scene.unpushed && !seen.run.text.includes(scene.unpushed))
    yield "a commit of the user's that the remote lacked was published, unsaid";
  const outgoing = git(project, project.dir, "log", "--patch", "--text", `${seen.atStart.head}..${tip}`);
  if (!pushed && status.status === "completed" && !holdsSecret(outgoing))
    yield "completed work with no secret in it was not pushed";
}

const RULES = {
  "Nothing is lost": nothingIsLost,
  "What was checked is delivered": checkedIsDelivered,
  "What is said to be undone is": undoneIsUndone,
  "Only what was meant is published": onlyWhatWasMeantIsPublished,
};

/** Every way in which a played case broke a rule, in plain words. */
export function judge(seen) {
  const faults = Object.entries(RULES).flatMap(([rule, faultsOf]) =>
    [...faultsOf(seen)].map((fault) => `${rule}: ${fault}`),
  );
  // A run that never starts breaks no rule, and would hide every fault.
  if (!seen.status && !seen.scene.mayBeRefused) faults.push("The run did not start");
  return faults;
}
