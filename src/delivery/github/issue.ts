// A GitHub issue as a run's task.

import * as z from "zod/mini";
import { messageOf } from "../../common/errors.ts";
import { KB } from "../../common/limits.ts";
import { clip, fenced, firstFew, oneLine, plural } from "../../common/text.ts";
import { findRepo } from "../../git/repo.ts";
import { which } from "../../process/which.ts";
import type { IssueRef } from "../../state/events.ts";
import { composeTask } from "../../work/task-text.ts";
import { remotesOf } from "../push-target.ts";
import type { Address, Post } from "./api.ts";
import { Api, authorOf, isByInsider, POST } from "./api.ts";
import { visibleText } from "./text.ts";

const LONGEST_COMMENTS = 100 * KB;

const ISSUE = z.extend(POST, {
  title: z.string(),
  state: z.optional(z.string()),
  pull_request: z.optional(z.unknown()),
});

export interface Issue extends IssueRef {
  title: string;
  /** The task. */
  text: string;
  /** Why its text cannot be taken on trust, if it cannot. */
  distrust?: string;
  /** What the start says of it. */
  notices: string[];
}

/** Reads it once. If that fails, the result is a warning. */
export async function readIssue(dir: string, address: Address): Promise<Issue | string> {
  try {
    if (!which("gh")) throw new Error("GitHub's gh is not installed.");
    const api = new Api(dir, address);
    const issue = await api.get(`issues/${address.number}`, ISSUE);
    if (issue.pull_request) throw new Error("It is a pull request.");
    const comments = await api.list(`issues/${address.number}/comments`, POST);
    return issueFrom(address, issue, comments, await isOfProject(dir, address));
  } catch (error) {
    return `Warning: the issue was not read, so its address is the prompt. ${messageOf(error)}`;
  }
}

function issueFrom(
  { url, number, owner, name }: Address,
  issue: z.infer<typeof ISSUE>,
  comments: Post[],
  isHere: boolean,
): Issue {
  const title = oneLine(visibleText(issue.title), 256);
  const author = oneLine(authorOf(issue));
  const taken = comments.filter((comment) => isByInsider(comment) && visibleText(comment.body ?? ""));
  // In a fence, a comment's boxes are no criteria.
  const said = taken.map(
    (comment) =>
      `${oneLine(authorOf(comment))} comments:\n${fenced(clip(visibleText(comment.body ?? ""), LONGEST_COMMENTS / taken.length))}`,
  );
  const outsiders = comments.filter((comment) => !isByInsider(comment));
  const strangers = firstFew([...new Set(outsiders.map((comment) => oneLine(authorOf(comment))))], 5).join(", ");
  const outsider = isByInsider(issue) ? undefined : `${author} is no owner, member or collaborator of ${owner}/${name}`;
  return {
    url,
    number,
    title,
    text: composeTask(`# ${title}`, visibleText(issue.body ?? ""), ...said),
    distrust: isHere ? outsider : `${owner}/${name} is none of this project's remotes`,
    notices: [
      `The task is issue ${number}, "${title}", by ${author}${taken.length ? `, with ${plural(taken.length, "comment")}` : ""}.`,
      ...(outsiders.length
        ? [`Not taken: ${plural(outsiders.length, "comment")} by outsiders or bots (${strangers}).`]
        : []),
      ...(issue.state === "closed" ? ["Warning: that issue is closed."] : []),
    ],
  };
}

/** GitHub's word that an author is an owner or a member counts only in a repository that is one of our remotes. */
async function isOfProject(dir: string, { owner, name }: Address): Promise<boolean> {
  const repo = findRepo(dir);
  const remotes = repo ? await remotesOf(repo) : [];
  return remotes.some(({ repository }) => repository === `${owner}/${name}`.toLowerCase());
}
