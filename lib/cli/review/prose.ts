const WIDTH = 79;

/**
 * Sentences, broken between words to fit a narrow terminal. A command in backticks stays whole, so that it pastes, and
 * so does a time such as "5 s".
 */
export function prose(text: string, width = WIDTH): string {
  return text.split("\n").map((paragraph) => {
    const lines: string[] = [];
    for (const word of paragraph.match(/(?:`[^`]*`|\d s\b|\S)+/g) ?? []) {
      const joined = `${lines.at(-1)} ${word}`;
      if (lines.length > 0 && joined.length <= width) lines[lines.length - 1] = joined;
      else lines.push(word);
    }
    return lines.join("\n");
  }).join("\n");
}
