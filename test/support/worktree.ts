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
  await serveApi(project, (sent, { method }) => {
    if (method === "PATCH") pulls[0].body = sent.body;
    return answer(sent);
  });
  project.env.GH_REPO = "github.localhost/acme/app";
  project.sh("git remote add hub http://github.localhost/acme/app.git");
  return pulls;
}

/**
 * A stand-in for a GitHub with several repositories, which answers for the one that it is asked about. `origin` has
 * the address of the first, and pushes to a local remote; a second is the remote `upstream`. Each is "owner/name", and
 * `isFork` makes the second the first's parent. Returns the pull requests, each with the `repository` that it is in.
 */
export async function withRepositories(
  project,
  { origin = "acme/app", upstream = "", isFork = false, intercept = undefined } = {},
) {
  const address = (repository) => `http://github.localhost/${repository}`;
  project.sh(`git config --global protocol.http.allow never; git init -q --bare ../remote
    git remote add origin ${address(origin)}.git; git config remote.origin.pushurl 'file://${project.path("../remote")}'
    git push -q origin main`);
  if (upstream) project.sh(`git remote add upstream ${address(upstream)}.git`);

  const pulls = [];
  const about = (repository) => {
    const [login, name] = repository.split("/");
    const parent = isFork && repository === origin ? about(upstream) : null;
    const names = { id: repository, name, nameWithOwner: repository, owner: { login }, url: address(repository) };
    return { ...names, parent, isFork: !!parent, viewerPermission: "WRITE", defaultBranchRef: { name: "main" } };
  };
  const create = (input) => {
    const repository = input.repositoryId;
    const [branch, login = about(repository).owner.login] = input.headRefName.split(":").reverse();
    const number = pulls.length + 1;
    const pull = {
      ...input,
      id: String(number),
      number,
      repository,
      url: `${address(repository)}/pull/${number}`,
      state: "OPEN",
      isDraft: !!input.draft,
      headRefName: branch,
      headRepositoryOwner: { login },
      isCrossRepository: login !== about(repository).owner.login,
    };
    pulls.push(pull);
    return { id: pull.id, url: pull.url };
  };
  const answer = ({ query = "", variables = {} }) => {
    const { input, owner, name, repo = name, pr_number } = variables;
    if (query.includes("createPullRequest")) return { createPullRequest: { pullRequest: create(input) } };
    if (query.startsWith("mutation")) {
      const pull = pulls.find(({ id }) => id === input.pullRequestId);
      if (query.includes("updatePullRequest")) pull.body = input.body;
      else pull.isDraft = !query.includes("ReadyForReview");
      return {};
    }
    const nodes = pulls.filter(({ repository }) => repository === `${owner}/${repo}`);
    const pullRequest = nodes.find(({ number }) => number === pr_number);
    const pullRequests = {
      nodes: nodes.filter(
        ({ state, headRefName }) => state === "OPEN" && headRefName === (variables.headBranch ?? headRefName),
      ),
      totalCount: nodes.length,
    };
    return { repository: { ...about(`${owner}/${repo}`), pullRequest, pullRequests } };
  };
  await serveApi(
    project,
    (sent, { method, url }) => {
      if (method !== "PATCH") return answer(sent);
      pulls[Number(url.split("/").at(-1)) - 1].body = sent.body;
      return {};
    },
    intercept,
  );
  return pulls;
}

/** `intercept` may answer first, with { status, headers, body }. */
async function serveApi(project, answer, intercept) {
  const server = createServer(async (request, response) => {
    const sent = JSON.parse(Buffer.concat(await request.toArray()).toString() || "{}");
    const { status = 200, headers, body } = (await intercept?.(sent, request)) ?? {};
    if (body !== undefined) {
      response.writeHead(status, { "content-type": "application/json", ...headers });
      return response.end(typeof body === "string" ? body : JSON.stringify(body));
    }
    response.setHeader("content-type", "application/json").end(JSON.stringify({ data: answer(sent, request) }));
  });
  const socket = project.path("../api");
  await new Promise((resolve) => server.listen(socket, resolve));
  onCleanUp(() => server.close());
  // Every request of gh goes to that socket, whatever its host.
  project.write("../home/.config/gh/config.yml", `version: "1"\nhttp_unix_socket: ${socket}\n`);
  Object.assign(project.env, { GH_HOST: "github.localhost", GH_TOKEN: "dummy" });
  // Most of gh's start goes on a table of the widths of characters, which TCELL_MINIMIZE leaves out.
  Object.assign(project.env, { TCELL_MINIMIZE: "1", GOGC: "off", GOMAXPROCS: "1" });
}

/** What a run printed before its first iteration, and from the line that says how it ended. */
export const startOf = ({ stdout }) => stdout.split(/Iteration 1 of/)[0];
export const endingOf = ({ stdout }) => stdout.slice(stdout.search(/^Ralph \w+ (?!started)/m));

/** Gives a project the submodule `sub`, which holds some files. */
export function withSubmodule(project, files, folder = "sub") {
  for (const [path, content] of Object.entries(files)) project.write(`../aside/lib/${path}`, content);
  project.sh(`git config --global protocol.file.allow always
    (cd $ASIDE/lib; git init -q; git add -A; git commit -qm first)
    git submodule -q add $ASIDE/lib ${folder}; git commit -qm Sub`);
}
