import type { Entry } from "./timeline.ts";

const NO_CHECKS = ["commit", "proof", "merge", "plan"];

/** How one check has done over the run. */
export interface CheckHistory {
  name: string;
  cells: { ok: boolean; entry: Entry }[];
  /** Of the run's own files: "red since 187". */
  standing: { ok?: boolean; text: string; since?: Entry };
}

export function checkHistories(timeline: Entry[]): CheckHistory[] {
  const cellsByName = new Map<string, CheckHistory["cells"]>();
  for (const entry of timeline) {
    const results = new Map(
      entry.gates.filter(({ kind }) => !NO_CHECKS.includes(kind)).map(({ name, ok }) => [name, ok]),
    );
    for (const [name, ok] of results) {
      if (!cellsByName.has(name)) cellsByName.set(name, []);
      cellsByName.get(name)?.push({ ok, entry });
    }
  }
  return [...cellsByName].map(([name, cells]) => ({ name, cells, standing: standingOf(cells) }));
}

function standingOf(all: CheckHistory["cells"]): CheckHistory["standing"] {
  const cells = all.filter(({ entry }) => !entry.isAside);
  const ok = cells.at(-1)?.ok;
  if (ok === undefined) return { text: "run only on work that was not kept" };
  const turn = cells.findLastIndex((cell) => cell.ok !== ok) + 1;
  const since = cells[turn]?.entry;
  const when = since?.iteration ?? (turn ? since?.title.toLowerCase().replace(/^(?!the)/, "the ") : "the start");
  return { ok, text: `${ok ? "green" : "red"} since ${when}`, since };
}
