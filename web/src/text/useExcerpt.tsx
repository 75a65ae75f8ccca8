import { useState } from "react";
import { download } from "../ui/download";
import { compact } from "../ui/format";

/** Where the first `characters` or `lines` of `text` end, whichever comes sooner. */
function cut(text: string, characters: number, lines: number): number {
  let end = -1;
  for (let line = 0; line < lines && end < characters; line++) {
    end = text.indexOf("\n", end + 1);
    if (end < 0) return characters;
  }
  return Math.min(end + 1, characters);
}

/** As much of a text as can be laid out at once, and the buttons for the rest. */
export function useExcerpt(text: string, characters = 20_000, lines = 400) {
  const [steps, setSteps] = useState(1);
  const shown = text.slice(0, cut(text, characters * steps, lines * steps));
  const more = shown.length < text.length && (
    <div className="more">
      <span className="grow">{compact(text.length - shown.length)} more characters</span>
      <button type="button" className="button" onClick={() => setSteps(steps + 1)}>
        Show more
      </button>
      <button type="button" className="button" onClick={() => download("abide.txt", text)}>
        Download all
      </button>
    </div>
  );
  return [shown, more] as const;
}
