/** Something to type. */
export interface Typed {
  command: string;
  /** The command acts on a run, which a reader who comes later must name. */
  takesRun?: boolean;
}

/** Words of ours with commands among them, for a terminal, a page or Markdown. */
export type Phrase = (string | Typed)[];

export function typed(command: string): Typed {
  return { command };
}

export function onRun(command: string): Typed {
  return { command, takesRun: true };
}

export function commandFor({ command, takesRun }: Typed, id: string): string {
  return takesRun ? `${command} --run ${id}` : command;
}

/** For a terminal, where a command need not name the run. */
export function phraseText(phrase: Phrase): string {
  return phrase.map((part) => (typeof part === "string" ? part : part.command)).join("");
}

/** Splits text at its code spans, which stand at the odd places. */
export function splitAtCode(text: string): string[] {
  return text.split(/(?<!`)(`+)(?!`) ?(.+?) ?(?<!`)\1(?!`)/).filter((_part, at) => at % 3 !== 1);
}
