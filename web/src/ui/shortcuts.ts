import { useEffect, useEffectEvent } from "react";

/** Each is its modifiers and a key. `Mod` is ⌘ on Apple's systems, and Ctrl elsewhere. */
export const SHORTCUTS = {
  palette: "Mod+K",
  search: "Mod+Shift+F",
  changes: "Mod+Shift+D",
  terminal: "Mod+Shift+X",
  newThread: "Mod+Shift+O",
  previous: "Alt+ArrowUp",
  next: "Alt+ArrowDown",
  steer: "Mod+Enter",
  allow: "Mod+Enter",
  deny: "Mod+Period",
  stop: "Mod+Shift+Period",
};

export const IS_APPLE = /Mac|iPhone|iPad/.test(navigator.userAgent);

export function matches(event: KeyboardEvent, shortcut: string): boolean {
  const parts = shortcut.split("+");
  return (
    // A letter is where the user's layout has it. Other keys go by their place, since Shift changes their names.
    [event.key?.toUpperCase(), event.code].includes(parts.at(-1) ?? "") &&
    (IS_APPLE ? event.metaKey : event.ctrlKey) === parts.includes("Mod") &&
    event.shiftKey === parts.includes("Shift") &&
    event.altKey === parts.includes("Alt")
  );
}

/** A key that is held down counts once, so that it never answers a request that the user has yet to see. */
export function useShortcut(shortcut: string, run: ((event: KeyboardEvent) => void) | undefined) {
  const onKey = useEffectEvent((event: KeyboardEvent) => {
    const isInDialog = event.target instanceof Element && event.target.closest("dialog");
    if (!run || event.defaultPrevented || event.repeat || isInDialog || !matches(event, shortcut)) return;
    event.preventDefault();
    run(event);
  });
  useEffect(() => {
    const listener = (event: KeyboardEvent) => onKey(event);
    addEventListener("keydown", listener);
    return () => removeEventListener("keydown", listener);
  }, []);
}
