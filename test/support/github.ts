import { withRepositories } from "./worktree.ts";

export const ISSUE = "http://github.localhost/acme/app/issues/12";

export const job = (name, conclusion, more = {}) => ({
  name,
  status: conclusion ? "completed" : "in_progress",
  conclusion: conclusion ?? null,
  app: { slug: "github-actions" },
  ...more,
});

let posts = 0;

export const post = (login, body, more = {}) => ({
  id: ++posts,
  body,
  user: { login, type: login.endsWith("[bot]") ? "Bot" : "User" },
  author_association: login === "outsider" ? "NONE" : "MEMBER",
  html_url: `http://github.localhost/acme/app/pull/1#${posts}`,
  ...more,
});

/**
 * A stand-in for the parts of GitHub's API that CI, comments and issues need. A test sets the fields of the result.
 * `jobs`, `workflows` and `statuses` get the commit, and `trouble` may answer any request in their place.
 */
export async function withCi(project, given = {}) {
  const remote = (line) => project.sh(`git --git-dir=../remote ${line}`);
  const tipOf = (branch) => project.read(`../remote/refs/heads/${branch}`).trim();
  const hub = {
    jobs: () => [],
    workflows: () => [],
    statuses: () => [],
    log: () =>
      "2026-01-01T00:00:00.0000000Z it broke\n2026-01-01T00:00:01.0000000Z ##[error]Exit code 1\nCleaning up\n",
    trouble: () => undefined,
    reviews: [],
    onLines: [],
    conversation: [],
    resolved: [],
    issue: undefined,
    mergeable: true,
    /** Every request, as its method and its path. */
    asked: [],
    /** Whether a commit on the remote has a file. */
    has: (commit, file) => remote(`ls-tree --name-only ${commit} -- ${file}`) !== "",
    isBase: (commit) => commit === tipOf("main"),
    ...given,
  };
  const pull = () => {
    const { state, headRefName } = hub.pulls.at(-1);
    const [head, base] = [headRefName, "main"].map(tipOf);
    const standing = { state: state === "OPEN" ? "open" : "closed", merged: state === "MERGED" };
    return { ...standing, mergeable: hub.mergeable, head: { sha: head }, base: { sha: base, ref: "main" } };
  };
  const threads = (after = 0) => {
    const all = hub.onLines.filter((comment) => !comment.in_reply_to_id);
    const end = Number(after) + 100;
    const nodes = all
      .slice(Number(after), end)
      .map(({ id }) => ({ isResolved: hub.resolved.includes(id), comments: { nodes: [{ databaseId: id }] } }));
    const reviewThreads = { nodes, pageInfo: { hasNextPage: end < all.length, endCursor: String(end) } };
    return { data: { repository: { pullRequest: { reviewThreads } } } };
  };
  const intercept = (sent, { method, url }) => {
    const { pathname, searchParams } = new URL(url, "http://github.localhost");
    const path = pathname.replace(/^\/repos\/\w+\/\w+\//, "");
    hub.asked.push(`${method} ${path}${sent.query ? ` ${sent.query}` : ""}`);
    if (sent.query?.includes("reviewThreads")) return { body: threads(sent.variables.after) };
    if (method === "DELETE") return { body: [] };
    if (method !== "GET") return undefined;
    const size = Math.min(100, Number(searchParams.get("per_page") ?? 30));
    const paged = (items) => items.slice((Number(searchParams.get("page") ?? 1) - 1) * size).slice(0, size);
    const numbered = (items) => items.map((item, at) => ({ id: at + 1, ...item }));
    const routes = {
      "pulls/\\d+": pull,
      "pulls/\\d+/reviews": () => paged(hub.reviews),
      "pulls/\\d+/comments": () => paged(hub.onLines),
      "issues/\\d+/comments": () => paged(hub.conversation),
      "issues/\\d+": () => hub.issue,
      "actions/runs": () => ({ workflow_runs: paged(numbered(hub.workflows(searchParams.get("head_sha")))) }),
      "commits/(\\w+)/check-runs": (commit) => ({ check_runs: paged(numbered(hub.jobs(commit))) }),
      "commits/(\\w+)/status": (commit) => ({ statuses: paged(hub.statuses(commit)) }),
      "/blob/(\\d+)": hub.log,
    };
    const trouble = hub.trouble(path);
    if (trouble) return trouble;
    const logOf = /^actions\/jobs\/(\d+)\/logs$/.exec(path)?.[1];
    if (logOf) return { status: 302, headers: { location: `http://blobs.github.localhost/blob/${logOf}` }, body: "" };
    for (const [pattern, answer] of Object.entries(routes)) {
      const match = new RegExp(`^${pattern}$`).exec(path);
      const body = match && answer(match[1]);
      if (body) return { body, headers: typeof body === "string" ? { "content-type": "text/plain" } : {} };
    }
    return { status: 404, body: { message: "Not Found" } };
  };
  hub.pulls = await withRepositories(project, { ...given.repositories, intercept });
  return hub;
}

/** Commits on a branch of the remote, as a colleague would. */
export function pushAsColleague(project, branch, commands) {
  project.sh(`rm -rf ../aside/theirs; git clone -q -b ${branch} ../remote ../aside/theirs; cd ../aside/theirs
    ${commands}; git add -A; git commit -qm Theirs; git push -q`);
}
