import { diffLines, languageOf } from "./diffLines";
import { Highlighted } from "./Highlighted";
import { Pane } from "./Pane";
import { useExcerpt } from "./useExcerpt";

/** A unified diff. `path` is any text that ends in the file's name, for its language. */
export function Diff({ text, path }: { text: string; path: string }) {
  const [shown, more] = useExcerpt(text, 20_000, 200);
  const language = languageOf(path);
  // The gutter says all that a first header of bare numbers would.
  const lines = diffLines(shown.split("\n")).slice(/^@@[-+\d, @]*\n/.test(shown) ? 1 : 0);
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
