import { IS_APPLE } from "./shortcuts";

const SIGNS: Record<string, string> = {
  ...(IS_APPLE ? { Mod: "⌘", Alt: "⌥", Shift: "⇧" } : { Mod: "Ctrl" }),
  Period: ".",
  ArrowUp: "↑",
  ArrowDown: "↓",
};

/** A hint beside a label is `silent`, so that a screen reader does not take it for part of the label. */
export function Keys({ shortcut, silent = true }: { shortcut: string; silent?: boolean }) {
  return (
    <span className="keys" aria-hidden={silent}>
      {shortcut.split("+").map((key) => (
        <kbd key={key}>{SIGNS[key] ?? key}</kbd>
      ))}
    </span>
  );
}
