// How each language declares a function, and how one is left early. A language with no row has no function emptied.

export interface Signature {
  /** What stands before the name, or the type that the head gives. */
  before: string;
  /** What stands between the parameters and the body. */
  after: string;
  path: string;
}

export interface Syntax {
  endings: RegExp;
  /** Comments and strings, in which nothing is looked for. */
  opaque: RegExp;
  /** Each has the group `name`, and ends at the parameters' bracket, or where that would be. */
  heads: RegExp[];
  /** What may stand between the parameters and the body. */
  tail?: RegExp;
  /** Without braces, the body is what is indented, and an `if` is closed by this. */
  closer?: string;
  /** The opening of an `if` that always holds, or never. No compiler may call what follows it unreachable. */
  guard(holds: boolean): string;
  leave(signature: Signature): string;
}

const anyOf = (...patterns: RegExp[]) => new RegExp(patterns.map(({ source }) => source).join("|"), "gm");
const SLASHES = /\/\/.*|\/\*[\s\S]*?\*\//;
const HASH = /(?<![$\w{])#.*/;
const DOUBLE = /"(?:[^"\\\n]|\\[\s\S])*"/;
const SINGLE = /'(?:[^'\\\n]|\\[\s\S])*'/;
const CHARACTER = /'(?:[^'\\\n]|\\[^'\n]+|\\')'/;
const TRIPLE = /"""[\s\S]*?"""/;
const BACKTICKS = /`(?:[^`\\]|\\[\s\S])*`/;
const JS_PATTERN = /(?<=[(,=:&|!?] ?|return )\/(?:[^/\\\n[]|\\.|\[(?:[^\]\\\n]|\\.)*\])+\//;

const GENERICS = "(?:<[^(){};]{0,200}>)?";
const ASSIGNED = String.raw`(?<![\w$#])(?<name>[\w$#]+)(?:: [^=\n;]{1,200} =| ?[=:])\s*(?:async\b ?)?`;
const JS_MODIFIERS = "(?:(?:public|private|protected|static|override|async|get) )*";
/** A type and a name, as the languages after C have it. */
const TYPED_HEAD =
  /(?<=^|[{};])[ \t]*(?<before>(?:[\w:.<>[\],?@]+[ *&]+){0,8}?[\w:.<>[\]?]+(?:[ *&]+|[ *&]*\n))(?<name>[\w:]+)(?:<[\w, ]+>)? ?(?=\()/gm;
const head = (pattern: string) => new RegExp(pattern, "gm");
const inBrackets = (holds: boolean) => `if (${holds})`;
const isVoid = ({ before }: Signature) => /\bvoid\s+$/.test(before);

export const SYNTAXES: Syntax[] = [
  {
    endings: /\.([cm]?[jt]sx?|vue|svelte)$/,
    opaque: anyOf(SLASHES, DOUBLE, SINGLE, BACKTICKS, JS_PATTERN),
    heads: [
      head(String.raw`\bfunction\b ?\*? ?(?<name>[\w$]+) ?${GENERICS}(?=\()`),
      head(String.raw`${ASSIGNED}(?:function\b ?\*? ?)?${GENERICS}(?:(?=\()|[\w$]+(?= ?=>))`),
      head(String.raw`\bexport (?<name>default) (?:async )?(?:function\b ?\*? ?)?${GENERICS}(?=\()`),
      head(String.raw`(?<=^|[{},;])[ \t]*${JS_MODIFIERS}\*? ?(?<name>[\w$#]+) ?${GENERICS}(?=\()`),
    ],
    tail: /^\s*(:[\s\S]*)?$/,
    guard: (holds) => `if (Math.PI ${holds ? ">" : "<"} 0)`,
    leave: ({ path }) => (/\.[cm]?tsx?$/.test(path) ? "return undefined as never;" : "return undefined;"),
  },
  {
    endings: /\.py$/,
    opaque: anyOf(TRIPLE, /'''[\s\S]*?'''/, HASH, DOUBLE, SINGLE),
    heads: [/^[ \t]*(?:async )?def (?<name>\w+)(?:\[[^()]*\])? ?(?=\()/gm],
    closer: "",
    guard: (holds) => (holds ? "if __name__:" : "if not __name__:"),
    leave: ({ after }) => (/-> *(?!None\b)\S/.test(after) ? "return  # type: ignore[return-value]" : "return"),
  },
  {
    endings: /\.rb$/,
    opaque: anyOf(HASH, DOUBLE, SINGLE),
    heads: [/^[ \t]*(?:private )?def (?:self\.)?(?<name>\w+[?!=]?)(?:(?=\()|[^\n;=]*$)/gm],
    closer: "end",
    guard: (holds) => (holds ? "if Math::PI.positive?" : "if Math::PI.negative?"),
    leave: () => "return",
  },
  {
    endings: /\.go$/,
    opaque: anyOf(SLASHES, DOUBLE, CHARACTER, /`[^`]*`/),
    heads: [/^func (?:\([^()]*\) )?(?<name>\w+)(?:\[[^()]*\])?(?=\()/gm],
    guard: (holds) => `if ${holds}`,
    leave: ({ after }) => `return ${goResults(after.trim())}`.trim(),
  },
  {
    endings: /\.rs$/,
    opaque: anyOf(SLASHES, /\br(#*)"[\s\S]*?"\1/, /"(?:[^"\\]|\\[\s\S])*"/, CHARACTER),
    heads: [/\bfn (?<name>\w+)(?:<[^{};]{0,300}?>)?(?=\()/gm],
    guard: (holds) => `if ${holds}`,
    leave: ({ after }) => {
      if (!after.includes("->")) return "return;";
      return /-> *[\w:]*Result\b/.test(after) ? "return Ok(Default::default());" : "return Default::default();";
    },
  },
  {
    endings: /\.java$/,
    opaque: anyOf(SLASHES, TRIPLE, DOUBLE, CHARACTER),
    heads: [TYPED_HEAD],
    tail: /^\s*(throws [\w\s.,]+)?$/,
    guard: inBrackets,
    leave: (signature) => {
      if (isVoid(signature)) return "return;";
      if (/\bboolean\s+$/.test(signature.before)) return "return false;";
      return /\b(byte|short|int|long|float|double|char)\s+$/.test(signature.before) ? "return 0;" : "return null;";
    },
  },
  {
    endings: /\.cs$/,
    opaque: anyOf(SLASHES, TRIPLE, /@"(?:[^"]|"")*"/, DOUBLE, CHARACTER),
    heads: [TYPED_HEAD],
    tail: /^\s*(where [^=]+)?$/,
    guard: (holds) => `if (System.Environment.ProcessorCount ${holds ? ">" : "<"} 0)`,
    leave: (signature) =>
      isVoid(signature) || /\basync \w*Task\s+$/.test(signature.before) ? "return;" : "return default!;",
  },
  {
    endings: /\.(c|cc|cpp|cxx|h|hh|hpp)$/,
    opaque: anyOf(SLASHES, DOUBLE, CHARACTER, /^[ \t]*#(?:.*\\\n)*.*/),
    heads: [TYPED_HEAD],
    tail: /^[\s\w&]*$/,
    guard: (holds) => `if (${Number(holds)})`,
    leave: (signature) => (isVoid(signature) ? "return;" : /\.[ch]$/.test(signature.path) ? "return 0;" : "return {};"),
  },
  {
    endings: /\.php$/,
    opaque: anyOf(SLASHES, /#(?!\[).*/, DOUBLE, SINGLE),
    heads: [/\bfunction &?(?<name>\w+) ?(?=\()/gm],
    guard: inBrackets,
    leave: ({ after }) => `return${PHP_VALUES[/^\s*: *(\w+)\s*$/.exec(after)?.[1] ?? ""] ?? " null"};`,
  },
  {
    endings: /\.swift$/,
    opaque: anyOf(SLASHES, TRIPLE, DOUBLE),
    heads: [head(String.raw`\bfunc (?<name>\w+)${GENERICS}(?=\()`)],
    guard: (holds) => `if Int.max ${holds ? ">" : "<"} 0`,
    leave: ({ after }) => (!after.includes("->") ? "return" : /\?\s*$/.test(after) ? "return nil" : "return .init()"),
  },
];

const PHP_VALUES: Record<string, string> = {
  void: "",
  int: " 0",
  float: " 0",
  bool: " false",
  string: " ''",
  array: " []",
};

/** The zero of each result. Named results are zero already. */
function goResults(results: string): string {
  const types = results.replace(/^\((.*)\)$/s, "$1").split(/,(?![^([{]*[)\]}])/);
  const isNamed = results.startsWith("(") && types.some((type) => /^\s*(?!chan\b)\w+ +\S/.test(type));
  return isNamed || !results ? "" : types.map((type) => `*new(${type.trim()})`).join(", ");
}
