import { Lexer, type Token, Tokenizer } from "marked";
import remend from "remend";
import { isInWordOrPath, mayHaveLiteralStar } from "./stars";

/** Markdown's rules can take time with the square of a paragraph's length, so a longer one stays plain. */
const LONGEST_PARAGRAPH = 5000;

class BoundedLexer extends Lexer {
  override inlineTokens(text: string, tokens: Token[] = []): Token[] {
    if (text.length <= LONGEST_PARAGRAPH) return super.inlineTokens(text, tokens);
    tokens.push({ type: "text", raw: text, text });
    return tokens;
  }
}

class AgentTextTokenizer extends Tokenizer {
  /** It takes two tildes to strike text through, since agents write single ones in `HEAD~3`, `~/src` and "~5 s". */
  override del(...args: Parameters<Tokenizer["del"]>) {
    const [text] = args;
    return text.startsWith("~~") ? super.del(...args) : undefined;
  }

  override emStrong(...args: Parameters<Tokenizer["emStrong"]>) {
    const [rest, paragraph] = args;
    const token = super.emStrong(...args);
    if (!token?.raw.startsWith("*")) return token;
    const before = paragraph.slice(0, -rest.length);
    const after = rest.slice(token.raw.length);
    return isInWordOrPath(before, token.raw, after) ? undefined : token;
  }
}

function lex(text: string): Token[] {
  // Agents write for a terminal, where every line break shows.
  return new BoundedLexer({ gfm: true, breaks: true, tokenizer: new AgentTextTokenizer() }).lex(text);
}

/** Closes what is half written, so that "**bo" is bold from its first letter. */
function closeMarks(text: string): string {
  const closesStars = !mayHaveLiteralStar(text);
  const stars = { bold: closesStars, italic: closesStars, boldItalic: closesStars };
  return remend(text, { linkMode: "text-only", katex: false, singleTilde: false, ...stars });
}

/** The rules are compiled on their first use, which is too much for one frame. So that comes early, a few at a time. */
export function warmUp() {
  for (const sample of [
    "text",
    "*a* **b** `c`",
    "_a_ ~~b~~ [c](d) <e>",
    "# a\n\n- b\n- c",
    "| a |\n| - |\n| b |",
  ]) {
    setTimeout(() => lex(`${sample}\n\n${sample}`));
  }
}

/** Reads a text again and again as it grows, at the cost of its last blocks alone. */
export class GrowingText {
  private settled: Token[] = [];
  private settledText = "";

  blocks(text: string, isUnfinished: boolean): Token[] {
    // A link's definition reaches back to blocks that were read without it.
    if (!isUnfinished && text.includes("]:")) return lex(text);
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
    if (isUnfinished && last && last.type !== "code" && last.raw.length <= LONGEST_PARAGRAPH) {
      tail.splice(-1, 1, ...lex(closeMarks(last.raw)));
    }
    return [...this.settled, ...tail];
  }
}
