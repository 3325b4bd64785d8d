import { LIMITS } from "../common/limits.ts";
import { git } from "./git.ts";
import type { Repo } from "./repo.ts";

/** The contents of many blobs at once. Large ones are left out, and so are those past the limit for all. */
export async function readBlobs(repo: Repo, ids: string[]): Promise<Map<string, Buffer>> {
  const blobs = new Map<string, Buffer>();
  if (!ids.length) return blobs;
  const listing = await git(repo, ["cat-file", "--batch-check"], { input: onLines([...new Set(ids)]) });
  const sizes = new Map<string, number>();
  let room: number = LIMITS.judgedText;
  for (const [id = "", type, size] of listing.split("\n").map((line) => line.split(" "))) {
    if (type !== "blob" || Number(size) > Math.min(LIMITS.judgedFile, room)) continue;
    sizes.set(id, Number(size));
    room -= Number(size);
  }

  const chunks: Buffer[] = [];
  await git(repo, ["cat-file", "--batch"], {
    input: onLines([...sizes.keys()]),
    stream: (chunk) => chunks.push(chunk),
  });
  const output = Buffer.concat(chunks);
  let at = 0;
  // Each has a line of its own before it, and a line end after.
  for (const [id, size] of sizes) {
    const start = output.indexOf("\n", at) + 1;
    blobs.set(id, output.subarray(start, start + size));
    at = start + size + 1;
  }
  return blobs;
}

function onLines(ids: string[]): string {
  return ids.map((id) => `${id}\n`).join("");
}
