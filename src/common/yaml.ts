import { Composer, type CST, type Document, Lexer, Parser } from "yaml";
import { InputError, messageOf } from "./errors.ts";
import { LIMITS } from "./limits.ts";
import { unfenced } from "./markdown.ts";

/** A fault at a place in a text. The caller knows the file's name and line. */
export class SyntaxFault extends InputError {
  constructor(
    message: string,
    readonly offset: number,
  ) {
    super(message);
  }
}

/** The text is not YAML or JSON at all, as opposed to holding something that we refuse. */
export class Malformed extends SyntaxFault {}

/**
 * Parses YAML within our limits. Every value but null stays the text that was typed, so that
 * `1.10` and `no` mean in a file what they mean in a flag.
 */
export function parseYaml(source: string): { document: Document.Parsed; value: unknown } {
  // Both replacements keep every offset: old Mac line ends, and no-break spaces pasted as indentation.
  const text = unfenced(source)
    .replace(/\r(?!\n)/g, "\n")
    .replace(/^[ \u00a0]*(?:-\u00a0|[\w-]+:\u00a0)?/gm, (lead) => lead.replaceAll("\u00a0", " "));
  checkTokenCount(text);
  const parser = new Parser();
  const tokens: CST.Token[] = [];
  for (const lexeme of new Lexer().lex(text)) {
    // Nobody writes these, and a key cannot safely be added after one.
    if (lexeme === "?" && text[parser.offset] === "?" && /\s/.test(text[parser.offset + 1] ?? " "))
      throw new SyntaxFault("a key begins with ?. Write it as key: value", parser.offset);
    tokens.push(...parser.next(lexeme));
    if (parser.stack.length > LIMITS.nesting) throw tooDeep(parser.offset);
  }
  tokens.push(...parser.end());
  const composer = new Composer({ schema: "failsafe", customTags: ["null"], uniqueKeys: false, logLevel: "silent" });
  const documents = [...composer.compose(tokens, true, text.length)];
  const [document, second] = documents as [Document.Parsed, ...Document.Parsed[]];
  const [error] = document.errors;
  if (error) throw new Malformed(`not valid YAML (${error.message})`, error.pos[0]);
  if (second && /^(?!---|\.\.\.) *[^\s#]/m.test(text.slice(second.range[0])))
    throw new SyntaxFault("a second YAML document begins; remove the ---", second.range[0]);
  try {
    return { document, value: document.toJS({ maxAliasCount: LIMITS.aliases }) };
  } catch (fault) {
    const problem = /^Excessive/.test(messageOf(fault)) ? `aliases expand past the limit of ${LIMITS.aliases}` : "";
    throw new SyntaxFault(problem || messageOf(fault), Math.max(0, text.search(/(?<=\s|\[)\*/)));
  }
}

/** The parser needs some hundred bytes for each token, and counting them first needs none. */
function checkTokenCount(text: string): void {
  if (text.length < LIMITS.yamlTokens / 2) return;
  let count = 0;
  for (const _lexeme of new Lexer().lex(text)) {
    if (++count > LIMITS.yamlTokens) throw new SyntaxFault("too much YAML to read. Split it, or write it as JSON", 0);
  }
}

export function tooDeep(offset: number): SyntaxFault {
  return new SyntaxFault(`nested past the limit of ${LIMITS.nesting} levels`, offset);
}
