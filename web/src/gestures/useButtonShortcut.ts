import { useRef } from "react";
import { useShortcut } from "../ui/shortcuts";
import { wasReadyAt } from "./arrivals";

/** Has a shortcut press the button that gets the returned ref, and only when a click on it would work too. */
export function useButtonShortcut(shortcut: string, { isOn = true } = {}) {
  const ref = useRef<HTMLButtonElement>(null);
  const press = (event: KeyboardEvent) => {
    const button = ref.current;
    // The keys work from anywhere, but must not press what another panel covers.
    if (!button?.checkVisibility({ visibilityProperty: true })) return;
    if (wasReadyAt(button, event.timeStamp)) button.click();
  };
  useShortcut(shortcut, isOn ? press : undefined);
  return ref;
}
