import { expect, test } from "vitest";
import { compare } from "../../../src/workspace/copies/listing.ts";

/** "a1" is the file a, written at time 1. */
const contents = (text) => {
  const files = text.split(" ");
  return {
    names: files.map(([name]) => name),
    sizes: files.map(() => 1),
    times: files.map(([, time]) => Number(time)),
  };
};

test.each([
  ["a1 b1 c1", "a1 b1 c1", "", ""],
  ["a1 b1 c1", "a1 b2 c1", "b", ""],
  ["a1 c1 d1", "a1 b1 c1 d2", "bd", ""],
  ["a1 b1 c1 d1", "b1 c1 e1 d1", "e", "a"],
])("from %s to %s, %j is copied and %j removed", (before, after, copied, removed) => {
  const { changed, gone } = compare(contents(before), contents(after));
  expect(changed.map((at) => contents(after).names[at]).join("")).toEqual(copied);
  expect(gone.join("")).toEqual(removed);
});
