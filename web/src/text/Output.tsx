import { Pane } from "./Pane";
import { useExcerpt } from "./useExcerpt";

// biome-ignore lint/suspicious/noControlCharactersInRegex: these are what it removes
const TERMINAL_CODES = /\x1b\[[0-9;?]*[A-Za-z]/g;

/** What a program printed, or was given. */
export function Output({ text, className = "" }: { text: string; className?: string }) {
  const [shown, more] = useExcerpt(text);
  return (
    <div className={`block ${className}`}>
      <Pane className="output">{shown.replace(TERMINAL_CODES, "")}</Pane>
      {more}
    </div>
  );
}
