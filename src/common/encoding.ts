import { isUtf8 } from "node:buffer";

export interface Decoded {
  text: string;
  /** The byte order mark, if the file had one. */
  bom: Buffer;
  /** Turns text back into this file's encoding, without the mark. */
  encode(text: string): Buffer;
}

const WINDOWS_1252 = "€\x81‚ƒ„…†‡ˆ‰Š‹Œ\x8dŽ\x8f\x90‘’“”•–—˜™š›œ\x9džŸ";

/** Reads text as editors and shells save it: UTF-8, UTF-16 or Windows-1252, with or without a mark. */
export function decode(bytes: Buffer): Decoded {
  const lead = bytes.toString("hex", 0, 3);
  const bigEndian = lead.startsWith("feff") || (bytes[0] === 0 && bytes[2] === 0 && !!bytes[1]);
  const littleEndian = lead.startsWith("fffe") || (bytes[1] === 0 && bytes[3] === 0 && !!bytes[0]);
  const bom = bytes.subarray(0, lead === "efbbbf" ? 3 : /^(feff|fffe)/.test(lead) ? 2 : 0);
  const body = bytes.subarray(bom.length);
  if (bigEndian || littleEndian) {
    const order = (units: Buffer) => (bigEndian ? Buffer.from(units.subarray(0, units.length & ~1)).swap16() : units);
    return { text: order(body).toString("utf16le"), bom, encode: (text) => order(Buffer.from(text, "utf16le")) };
  }
  if (isUtf8(body)) return { text: body.toString(), bom, encode: (text) => Buffer.from(text) };
  const widen = (char: string) => WINDOWS_1252.charAt(char.charCodeAt(0) - 0x80);
  const narrow = (char: string) =>
    WINDOWS_1252.includes(char) ? String.fromCharCode(WINDOWS_1252.indexOf(char) + 0x80) : "?";
  return {
    text: body.toString("latin1").replace(/[\x80-\x9f]/g, widen),
    bom,
    encode: (text) => Buffer.from(text.replace(/[\u0100-\uffff]/g, narrow), "latin1"),
  };
}
