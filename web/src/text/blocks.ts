import { Lexer, type Token } from "marked";
import remend from "remend";

/** Markdown's rules can take time with the square of a paragraph's length, so a longer one stays plain. */
const LONGEST_PARAGRAPH = 5000;

class BoundedLexer extends Lexer {
  override inlineTokens(text: string, tokens: Token[] = []): Token[] {
    if (text.length <= LONGEST_PARAGRAPH) return super.inlineTokens(text, tokens);
    tokens.push({ type: "text", raw: text, text });
    return tokens;
  }
}

export function lex(text: string): Token[] {
  return new BoundedLexer().lex(text);
}

/** Reads a text again and again as it grows, at the cost of its last blocks alone. */
export class GrowingText {
  private settled: Token[] = [];
  private settledText = "";

  blocks(text: string): Token[] {
    if (!text.startsWith(this.settledText)) [this.settled, this.settledText] = [[], ""];
    const rest = text.slice(this.settledText.length);
    const tail = lex(rest);
    // What follows can still join a block to the one before it, over the blank line between them.
    const done = tail.slice(0, -3);
    const doneText = done.map(({ raw }) => raw).join("");
    if (rest.startsWith(doneText)) {
      this.settled.push(...tail.splice(0, done.length));
      this.settledText += doneText;
    }
    const last = tail.at(-1);
    if (last && last.type !== "code" && last.raw.length <= LONGEST_PARAGRAPH) {
      // Closes what is half written, so that "**bo" is bold from its first letter.
      tail.splice(-1, 1, ...lex(remend(last.raw, { linkMode: "text-only", katex: false })));
    }
    return [...this.settled, ...tail];
  }
}
