/**
 * Whether the stars around `marked`, which Markdown takes for emphasis, belong to a product such as `w*h*2` or to a
 * pattern of paths. Only ASCII counts as a word here, since some scripts have no spaces between theirs. The terminal
 * has the same rule in `markdown/inline.rs`.
 */
export function isInWordOrPath(before: string, marked: string, after: string): boolean {
  // The last few characters decide, and a search from the start of a long paragraph would be slow.
  const lead = before.slice(-8).replace(/\*+$/, "");
  // This is the second half of a pair of bold words with a slash between them.
  const isAlternative = lead.endsWith("*/") && /^\*{2,}[a-z\d]/i.test(marked);
  const followsWord = /[\w/.)]$/.test(lead);
  const precedesWord = /^\**\.?[a-z\d]/i.test(after);
  const isWholePattern = /^\*+[/.]/.test(marked) && /[/.]\*+$/.test(marked);
  return (followsWord && !isAlternative) || precedesWord || isWholePattern;
}

/** Whether a star in `text` may be one of those, and so must not be given a partner while the text streams. */
export function mayHaveLiteralStar(text: string): boolean {
  return /[/_]\*|\*\/|\w\*+\w/.test(text);
}
