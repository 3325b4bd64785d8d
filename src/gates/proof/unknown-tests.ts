// Where no file is known to be a test, a check may pass because one of its tests was edited.

import { firstFew, oneLine } from "../../common/text.ts";
import { hasKnownTests } from "../../project/only-tests.ts";
import type { SortedChange } from "../judge/sort.ts";
import { lacksJudge } from "./notes.ts";
import type { Subject } from "./trials.ts";

export interface Unknown {
  /** The checks that can give no evidence. */
  subjects: Subject[];
  /** The old files that changed, any of which may be a test of theirs. */
  edited: string;
}

/** `paths` are all the project's files, and `globs` those of --judge-files. */
export function withUnknownTests(
  subjects: Subject[],
  change: SortedChange,
  paths: string[],
  globs?: string[],
): Unknown {
  const edited = change.files.filter(({ before, path }) => before && !path.endsWith(".md")).map(({ path }) => path);
  const added = new Set(change.files.filter(({ before }) => !before).map(({ path }) => path));
  const oldPaths = paths.filter((path) => !added.has(path));
  const isUnknown = ({ check }: Subject) => {
    const trace = change.traces.get(check);
    return !!trace && !hasKnownTests(trace);
  };
  const isAtRisk = edited.length > 0 && lacksJudge(change, oldPaths, globs);
  return { subjects: isAtRisk ? subjects.filter(isUnknown) : [], edited: oneLine(firstFew(edited, 3).join(", ")) };
}
