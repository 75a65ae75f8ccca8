import { Highlighted } from "./Highlighted";
import { Pane } from "./Pane";
import { useExcerpt } from "./useExcerpt";

const KINDS: Record<string, string> = { "+": "added", "-": "removed", " ": "same" };

/** Each line with its number in the new file, or in the old one if it was removed. */
function linesOf(diff: string) {
  let [before, after] = [Number.NaN, Number.NaN];
  return diff.split("\n").map((line, index) => {
    const kind = KINDS[line.charAt(0)];
    if (!kind) {
      const hunk = /^@@ -(\d+)\S* \+(\d+)/.exec(line);
      if (line.startsWith("@@")) [before, after] = [Number(hunk?.[1]), Number(hunk?.[2])];
      return { index, kind: "hunk", text: line };
    }
    const number = kind === "removed" ? before : after;
    if (kind !== "added") before++;
    if (kind !== "removed") after++;
    return { index, kind, number: number || undefined, sign: line.charAt(0), text: line.slice(1) };
  });
}

/** A unified diff. `path` is any text that ends in the file's name, for its language. */
export function Diff({ text, path }: { text: string; path: string }) {
  const [shown, more] = useExcerpt(text, 20_000, 200);
  const language = /\.(\w+)$/.exec(path)?.[1];
  // The gutter says all that a first header of bare numbers would.
  const lines = linesOf(shown).slice(/^@@[-+\d, @]*\n/.test(shown) ? 1 : 0);
  return (
    <div className="block">
      <Pane className="diff">
        {lines.map(({ index, kind, number, sign, text }) => (
          <div key={index} className={kind}>
            <span className="number">{number}</span>
            <span className="sign">{sign}</span>
            <code>{sign ? <Highlighted code={text} language={language} /> : text}</code>
          </div>
        ))}
      </Pane>
      {more}
    </div>
  );
}
