import { createServer } from "node:http";
import { CLAIM, onCleanUp } from "./project.ts";

export const FIX = `echo fixed > token; ${CLAIM}`;
export const BRANCH = "ralph/fix-token-refresh";
export const RUN = ["run", "Fix the token refresh", "--worktree"];

export function makeDirty(project) {
  project.sh("echo staged >> README.md; git add README.md; echo unstaged >> README.md; echo mine > scratch");
}

/** The user's branch, index and files, byte for byte. */
export const checkoutOf = (project) =>
  project.sh(`git rev-parse HEAD; cat .git/HEAD; md5sum .git/index
    find . \\( -name .git -o -name .claude \\) -prune -o -type f -exec md5sum {} + | sort`);

/** A local remote, and a stand-in for as much of GitHub's API as gh asks for. Returns its pull requests. */
export async function withGitHub(project) {
  project.sh("git init -q --bare ../remote; git remote add origin ../remote; git push -q origin main");
  const pulls = [];
  const owner = { login: "acme" };
  const answer = ({ query = "", variables = {} }) => {
    const { input } = variables;
    if (query.includes("createPullRequest")) {
      const pull = { ...input, id: "1", number: 1, isDraft: !!input.draft, state: "OPEN", headRepositoryOwner: owner };
      pulls.push({ ...pull, url: "http://github.localhost/acme/app/pull/1" });
      return { createPullRequest: { pullRequest: { id: "1", url: pulls[0].url } } };
    }
    if (query.startsWith("mutation")) {
      if (query.includes("updatePullRequest")) pulls[0].body = input.body;
      else pulls[0].isDraft = !query.includes("ReadyForReview");
      return {};
    }
    const about = { id: "R", name: "app", owner, viewerPermission: "WRITE", defaultBranchRef: { name: "main" } };
    return {
      repository: { ...about, pullRequest: pulls[0], pullRequests: { nodes: pulls, totalCount: pulls.length } },
    };
  };
  const server = createServer(async (request, response) => {
    const sent = JSON.parse(Buffer.concat(await request.toArray()).toString() || "{}");
    if (request.method === "PATCH") pulls[0].body = sent.body;
    response.setHeader("content-type", "application/json").end(JSON.stringify({ data: answer(sent) }));
  });
  const socket = project.path("../api");
  await new Promise((resolve) => server.listen(socket, resolve));
  onCleanUp(() => server.close());
  // Every request of gh goes to that socket, whatever its host.
  project.write("../home/.config/gh/config.yml", `version: "1"\nhttp_unix_socket: ${socket}\n`);
  Object.assign(project.env, { GH_HOST: "github.localhost", GH_REPO: "github.localhost/acme/app", GH_TOKEN: "dummy" });
  project.sh("git remote add hub http://github.localhost/acme/app.git");
  return pulls;
}
