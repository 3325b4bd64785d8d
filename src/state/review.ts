// What was found of the task's criteria. It can be long, so it is read from the journal when it is wanted.

import { oneLine } from "../common/text.ts";
import type { Event } from "./events.ts";
import type { Doubt } from "./proof.ts";
import { doubtKey } from "./proof.ts";

export interface Criterion {
  text: string;
  /** "unreviewed": nobody has checked it by itself. */
  status: "met" | "not met" | "cannot tell" | "unreviewed";
  /** The test or check that shows it, by a name that Ralph has found. */
  shownBy?: string;
  /** Known only from a report. */
  failedOnOldCode?: boolean;
  /** A name that the reviewer gave, and that Ralph did not find among the checks and the tests that passed. */
  unknownName?: string;
  story?: string;
}

/** The reviewer's word on a doubt. */
export interface Ruling {
  /** The doubt's key. */
  doubt: string;
  askedFor: boolean;
  why: string;
  story?: string;
}

export interface Review {
  ok: boolean;
  criteria: Criterion[];
  rulings: Ruling[];
  /** Matters of taste and risks, for a person. */
  notes: string[];
  /** What the worker was told, if it refused. */
  objections?: string;
  /** It was of a plan as a whole. */
  whole?: boolean;
}

/** Of the work that stands. */
export interface Reviewed {
  criteria: Criterion[];
  rulings: Ruling[];
  notes: string[];
  /** A reviewer has accepted all of it. */
  isReviewed: boolean;
  /** No story has passed since a review of the whole plan accepted it. */
  isWholeReviewed: boolean;
  storiesBuilt: number;
}

interface Piece extends Pick<Review, "criteria" | "rulings" | "notes" | "whole"> {
  /** Absent until a reviewer has spoken. */
  ok?: boolean;
  isBuilt?: boolean;
}

const NOTHING: Piece = { criteria: [], rulings: [], notes: [] };

function unreviewed(texts: string[]): Criterion[] {
  return texts.map((text) => ({ text, status: "unreviewed" }));
}

export function reviewedIn(events: Event[]): Reviewed {
  /** By lane, of its latest claim. */
  const claimed = new Map<string, Piece>();
  /** By story or follow-up; the first task, or a plan as a whole, is "". */
  const accepted = new Map<string, Piece>();
  /** By story, of the last review that refused it. The next need not repeat them. */
  const earlierNotes = new Map<string, string[]>();
  let isWholeReviewed = false;
  let isRecheck = false;
  /** The follow-ups that stand. The last is the task. */
  let rounds: string[] = [];
  for (const event of events) {
    const lane = event.lane ?? "";
    if (event.type === "resumed" && event.recheck) isRecheck = true;
    if (event.type === "resumed" && event.followUp) {
      // Work that nobody reviewed must not pass for reviewed along with its follow-up.
      if (!accepted.size) accepted.set("", NOTHING);
      rounds.push(event.followUp.id);
      [isRecheck, isWholeReviewed] = [false, false];
      claimed.clear();
    }
    if (event.type === "replied" || event.type === "story-started") claimed.delete(lane);
    if (event.type === "criteria") claimed.set(lane, { ...NOTHING, criteria: unreviewed(event.criteria) });
    if (event.type === "review") claimed.set(lane, event);
    if (event.type === "review" && !event.ok) earlierNotes.set(event.story ?? "", event.notes);
    if (event.type === "review" && (event.whole || isRecheck)) isWholeReviewed = event.ok;
    if (event.type === "story-passed") {
      const piece = claimed.get(lane) ?? NOTHING;
      accepted.set(event.id, { ...piece, isBuilt: !event.ungraded });
      isWholeReviewed &&= !!piece.whole;
      claimed.delete(lane);
    }
    const last = event.type === "ended" && event.status === "completed" && claimed.get("");
    if (last) accepted.set(last.whole ? "" : (rounds.at(-1) ?? ""), last);
    if (event.type === "rolled-back") {
      const { reopened = [], dropped = [], isRoundEnd } = event;
      rounds = rounds.filter((id) => !dropped.includes(id));
      const unfinished = isRoundEnd ? [] : [reopened.length ? "" : (rounds.at(-1) ?? "")];
      for (const story of [...unfinished, ...reopened, ...dropped]) {
        accepted.delete(story);
        earlierNotes.delete(story);
      }
      claimed.clear();
      isWholeReviewed = false;
    }
  }
  const all = together(accepted, isWholeReviewed);
  const earlier = [...earlierNotes]
    .flatMap(([story, notes]) => labelled(notes, story))
    .filter((note) => !all.notes.includes(note));
  return {
    ...all,
    isWholeReviewed,
    notes: [...all.notes, ...earlier.map((note) => `${note} (said of an earlier attempt)`)],
  };
}

function together(accepted: Map<string, Piece>, isWholeReviewed: boolean): Omit<Reviewed, "isWholeReviewed"> {
  const pieces = [...accepted].map(([story, piece]) => ({ ...piece, story: story || undefined }));
  return {
    criteria: pieces.flatMap(({ criteria, story }) => criteria.map((each) => ({ ...each, story }))),
    rulings: pieces.flatMap(({ rulings, story }) => rulings.map((each) => ({ ...each, story }))),
    notes: pieces.flatMap(({ notes, story }) => labelled(notes, story)),
    isReviewed: isWholeReviewed || (pieces.length > 0 && pieces.every(({ ok }) => ok)),
    storiesBuilt: pieces.filter(({ isBuilt }) => isBuilt).length,
  };
}

function labelled(notes: string[], story?: string): string[] {
  return notes.map((note) => (story ? `${oneLine(story)}: ${note}` : note));
}

/** What reviews of the same work have refused it for, oldest first. */
export function objectionsIn(events: Event[], story: string | undefined): string[] {
  const since = events.findLastIndex(
    (event) => event.type === "rolled-back" || (event.type === "story-passed" && event.id === story),
  );
  return events
    .slice(since + 1)
    .flatMap((event) => (event.type === "review" && event.story === story && event.objections) || []);
}

export function rulingOn(doubt: Doubt, { rulings }: Reviewed): Ruling | undefined {
  return rulings.find((ruling) => ruling.doubt === doubtKey(doubt) && ruling.story === doubt.story);
}
