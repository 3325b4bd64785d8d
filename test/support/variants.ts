const utf16 = (text) => Buffer.from(`\ufeff${text}`, "utf16le");
const crlf = (text) => text.replaceAll("\n", "\r\n");

/** A text as editors and shells save it. The text must fit Windows-1252. */
export const SAVED_AS = Object.entries({
  clean: (text) => Buffer.from(text),
  CRLF: (text) => Buffer.from(crlf(text)),
  CR: (text) => Buffer.from(text.replaceAll("\n", "\r")),
  "UTF-8 with a mark": (text) => Buffer.from(`\ufeff${text}`),
  "UTF-16LE": (text) => utf16(crlf(text)),
  "UTF-16BE": (text) => utf16(text).swap16(),
  "Windows-1252": (text) => Buffer.from(text, "latin1"),
  "no final newline": (text) => Buffer.from(text.trimEnd()),
  "a blank line first": (text) => Buffer.from(`\n${text}`),
});
