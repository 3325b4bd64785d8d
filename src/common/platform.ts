export const WINDOWS = process.platform === "win32";

/** What Finder and Explorer leave in any folder that is looked at. */
export function isLitter(path: string): boolean {
  return /(^|\/)(\.DS_Store|Thumbs\.db|[Dd]esktop\.ini)$/.test(path);
}
