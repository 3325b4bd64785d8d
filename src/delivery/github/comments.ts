// What people have written on a run's pull request, as words for the agent.

import * as z from "zod/mini";
import { KB } from "../../common/limits.ts";
import { clip, codeSpan, fenced, oneLine, plain, plural } from "../../common/text.ts";
import type { Event } from "../../state/events.ts";
import type { Words } from "../../state/follow-up.ts";
import { type Api, authorOf, isByInsider, POST, type Post } from "./api.ts";
import { visibleText, withoutTags } from "./text.ts";

const LONGEST_COMMENT = 8 * KB;
const LONGEST_WORDS = 200 * KB;
const HUNK_LINES = 4;

const REVIEW = z.extend(POST, { state: z.string() });
const ON_LINE = z.extend(POST, {
  path: z.string(),
  line: z.nullish(z.number()),
  diff_hunk: z.optional(z.string()),
  in_reply_to_id: z.nullish(z.number()),
});

const THREADS_QUERY = `query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) { reviewThreads(first: 100, after: $after) {
    nodes { isResolved comments(first: 1) { nodes { databaseId } } }
    pageInfo { hasNextPage endCursor }
  } } }
}`;
const THREAD = z.object({
  isResolved: z.boolean(),
  comments: z.object({ nodes: z.array(z.object({ databaseId: z.nullish(z.number()) })) }),
});
const THREADS = z.object({
  repository: z.object({
    pullRequest: z.object({
      reviewThreads: z.object({
        nodes: z.array(THREAD),
        pageInfo: z.object({ hasNextPage: z.boolean(), endCursor: z.nullish(z.string()) }),
      }),
    }),
  }),
});

export interface Comment extends Post {
  /** Unique among the three kinds of comment. */
  key: string;
  /** What it is on. */
  place: string;
  /** The lines that it is about. */
  lines?: string;
  /** The key of the comment that it answers. */
  answers?: string;
  /** Most such only say "looks good". */
  isApproval?: boolean;
}

export interface CommentNews {
  words?: Words;
  /** Approvals, and those of outsiders and bots, each as its author and its address. */
  notTaken: string[];
  /** How many did not fit, and wait for the next time. */
  left: number;
}

/** Reviews, threads that are not resolved, and the conversation. */
export async function readComments(api: Api): Promise<Comment[]> {
  const { number } = api.address;
  const [reviews, onLines, conversation] = await Promise.all([
    api.list(`pulls/${number}/reviews`, REVIEW),
    api.list(`pulls/${number}/comments`, ON_LINE),
    api.list(`issues/${number}/comments`, POST),
  ]);
  const resolved = onLines.length ? await resolvedThreads(api) : new Set();
  const threadOf = ({ id, in_reply_to_id }: z.infer<typeof ON_LINE>) => in_reply_to_id ?? id;
  return [
    ...reviews
      .filter(({ state }) => ["CHANGES_REQUESTED", "COMMENTED", "APPROVED"].includes(state))
      .map((review) => ({
        ...review,
        key: `review-${review.id}`,
        place: "in a review",
        isApproval: review.state === "APPROVED",
      })),
    ...onLines
      .filter((comment) => !resolved.has(threadOf(comment)))
      .toSorted((a, b) => threadOf(a) - threadOf(b))
      .map((comment) => ({
        ...comment,
        key: `line-${comment.id}`,
        place: `on ${codeSpan(oneLine(comment.path, 300))}${comment.line ? `, line ${comment.line}` : ""}`,
        lines: comment.diff_hunk?.split("\n").slice(1).slice(-HUNK_LINES).join("\n"),
        answers: comment.in_reply_to_id ? `line-${comment.in_reply_to_id}` : undefined,
      })),
    ...conversation.map((comment) => ({ ...comment, key: `comment-${comment.id}`, place: "in the conversation" })),
  ];
}

/** By the id of each one's first comment. Only GraphQL knows this. */
async function resolvedThreads(api: Api): Promise<Set<unknown>> {
  const resolved = new Set();
  for (let after: string | undefined; ; ) {
    const { nodes, pageInfo } = (await api.query(THREADS_QUERY, THREADS, after)).repository.pullRequest.reviewThreads;
    for (const { isResolved, comments } of nodes) if (isResolved) resolved.add(comments.nodes[0]?.databaseId);
    if (!pageInfo.hasNextPage || !pageInfo.endCursor || pageInfo.endCursor === after) return resolved;
    after = pageInfo.endCursor;
  }
}

export function takenIn(events: Event[]): Set<string> {
  return new Set(
    events.flatMap((event) => {
      if (event.type === "steered") return event.taken ?? [];
      return event.type === "resumed" ? (event.followUp?.taken ?? []) : [];
    }),
  );
}

export function newsIn(comments: Comment[], takenBefore: Set<string>): CommentNews {
  const fresh = comments.filter(({ key, body }) => !takenBefore.has(key) && visibleText(body ?? ""));
  const trusted = fresh.filter((comment) => isByInsider(comment) && !comment.isApproval);
  const notTaken = fresh
    .filter((comment) => !trusted.includes(comment))
    .map((comment) =>
      oneLine(`${authorOf(comment)}${comment.isApproval ? "'s approval" : ""} ${comment.html_url ?? comment.place}`),
    );
  const texts: string[] = [];
  let size = 0;
  for (const comment of trusted) {
    const text = showComment(comment, comments, takenBefore);
    size += text.length;
    if (size <= LONGEST_WORDS) texts.push(text);
  }
  if (!texts.length) return { notTaken, left: 0 };
  const words: Words = {
    text: [
      "Do what these comments on the pull request ask for. Where one only asks a question, answer it in your reply. Do not write to the pull request.",
      ...texts,
    ].join("\n\n"),
    title: `Address ${plural(texts.length, "comment")} on the pull request`,
    sources: ["comments"],
    taken: trusted.slice(0, texts.length).map(({ key }) => key),
  };
  return { words, notTaken, left: trusted.length - texts.length };
}

function showComment(comment: Comment, all: Comment[], takenBefore: Set<string>): string {
  const { place, lines, answers } = comment;
  const quoted = ({ body }: Comment) => fenced(clip(visibleText(body ?? ""), LONGEST_COMMENT));
  const first = all.find(({ key }) => key === answers);
  const isShown = first && isByInsider(first);
  return [
    `${oneLine(authorOf(comment))}, ${place}${first ? `, in reply to ${isShown ? oneLine(authorOf(first)) : "a comment that is not taken"}` : ""}:`,
    quoted(comment),
    isShown && takenBefore.has(first.key) && `That answers:\n${quoted(first)}`,
    lines && !isShown && `It is about the last of these lines:\n${fenced(withoutTags(plain(clip(lines, KB))))}`,
  ]
    .filter(Boolean)
    .join("\n");
}
