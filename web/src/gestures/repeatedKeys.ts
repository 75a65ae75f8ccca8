// Tells a key that is held, or struck twice, from a press of its own. The first press may have closed a dialog
// or emptied the composer, and the second would then act on whatever took its place.

const DOUBLE_PRESS_MS = 500;
const MODIFIERS = ["Control", "Meta", "Shift", "Alt"];

let first: { key: string; at: number; target: EventTarget | null } | undefined;

/** Has the next key count as a press of its own. */
export function endKeying() {
  first = undefined;
}

/** Takes each `keydown`. */
export function isRepeatedKey(event: KeyboardEvent): boolean {
  if (MODIFIERS.includes(event.key)) return false;
  if (!canAct(event)) {
    endKeying();
    return false;
  }
  const isSoon = first?.key === event.key && event.timeStamp - first.at < DOUBLE_PRESS_MS;
  if (!isSoon && !event.repeat) {
    first = { key: event.key, at: event.timeStamp, target: event.target };
    return false;
  }
  return !isWriting(event);
}

/** Enter and Space press what has the focus, and Enter is also a part of shortcuts. */
function canAct({ key, target, isComposing }: KeyboardEvent): boolean {
  if (isComposing) return false;
  return key === "Enter" || (key === " " && target instanceof HTMLButtonElement);
}

/** Within one text field a plain Enter may follow another: for a blank line, or to send what was just completed. */
function isWriting({ target, ctrlKey, metaKey }: KeyboardEvent): boolean {
  const isInField = target instanceof HTMLTextAreaElement || target instanceof HTMLInputElement;
  const isSameField = first === undefined || first.target === target;
  return isInField && isSameField && !ctrlKey && !metaKey;
}
