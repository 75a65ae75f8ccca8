/** Spells out the characters that could make a command read as another: those that hide, or reorder. */
export function visible(text: string): string {
  const spelled = (character: string) =>
    `⟨U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}⟩`;
  return text.replace(/(?![\n\t]|\r\n)[\p{Cc}\p{Cf}]/gu, spelled);
}
