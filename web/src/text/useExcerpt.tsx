import { createContext, use, useState } from "react";
import { download } from "../ui/download";
import { compact } from "../ui/format";

/** Words that an excerpt has to show, if its text has them. */
export const MustShow = createContext("");

/** Where the first `characters` or `lines` of `text` end, whichever comes sooner. */
function cut(text: string, characters: number, lines: number): number {
  let end = -1;
  for (let line = 0; line < lines && end < characters; line++) {
    end = text.indexOf("\n", end + 1);
    if (end < 0) return characters;
  }
  return Math.min(end + 1, characters);
}

/** The start of a line a little before `words`, or 0 if they come before `end` anyway. */
function startFor(text: string, words: string, end: number): number {
  const at = text.indexOf(words);
  if (at < 0 || at + words.length <= end) return 0;
  return Math.max(text.lastIndexOf("\n", at - 150) + 1, at - 1000);
}

/** As much of a text as can be laid out at once, and the buttons for the rest. */
export function useExcerpt(text: string, characters = 20_000, lines = 400) {
  const [steps, setSteps] = useState(1);
  const [isFromStart, setFromStart] = useState(false);
  const words = use(MustShow);
  const start = words && !isFromStart ? startFor(text, words, cut(text, characters, lines)) : 0;
  const rest = text.slice(start);
  const shown = rest.slice(0, cut(rest, characters * steps, lines * steps));
  const more = shown.length < text.length && (
    <div className="more">
      <span className="grow">{compact(text.length - shown.length)} more characters</span>
      {start > 0 && (
        <button type="button" className="button" onClick={() => setFromStart(true)}>
          Show the start
        </button>
      )}
      {shown.length < rest.length && (
        <button type="button" className="button" data-repeatable onClick={() => setSteps(steps + 1)}>
          Show more
        </button>
      )}
      <button type="button" className="button" onClick={() => download("abide.txt", text)}>
        Download all
      </button>
    </div>
  );
  return [shown, more] as const;
}
