/** The encoding of a text file. Windows PowerShell saves UTF-16 with a byte order mark, which `TextDecoder` drops. */
export function encodingOf([first, second]: Uint8Array): string {
  if (first === 0xff && second === 0xfe) return "utf-16le";
  return first === 0xfe && second === 0xff ? "utf-16be" : "utf-8";
}
