/** What a run has settled about its plan, so that every version of the file is read alike. */
export interface Reading {
  /** The run was begun by the first release, which took every box for a story and left none out. */
  isLegacy?: boolean;
  /** The edition of the reader's rules that the run began under. With none, the latest. */
  edition?: number;
  /** Which list of a Task Master file. */
  tag?: string;
  /** Whether numbered headings are stories, for want of others. A checklist that is emptied must not gain them. */
  byNumber?: boolean;
  /** Ids that were kept through a change of title, by the id that the title gives now. */
  kept?: Record<string, string>;
  /** Stories that stay to be done, though an agent struck them out or noted something as it ticked them. */
  keptOpen?: string[];
}

export const LATEST_EDITION = 2;

/** The first edition knows only English, and none of the shapes and tools that the second added. */
export function isFirstEdition({ edition, isLegacy }: Reading): boolean {
  return edition === 1 || !!isLegacy;
}
