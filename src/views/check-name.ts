import { collapse, oneLine, plain } from "../common/text.ts";

const LONGEST = 80;
const END = 20;

/** A long command keeps its end too, which is often all that tells two apart. */
export function shortName(name: string): string {
  const line = collapse(plain(name));
  return isLongName(name) ? oneLine(line, LONGEST - END) + [...line].slice(-END).join("") : line;
}

export function isLongName(name: string): boolean {
  return collapse(plain(name)).length > LONGEST;
}
