const CONTROLS = "button, a[href], label, input[type=checkbox], input[type=radio], [role=option]";

/** The thing to click that `target` is a part of, if there is one. */
export function controlOf(target: EventTarget | null): Element | undefined {
  if (!(target instanceof Element)) return undefined;
  return target.closest(CONTROLS) ?? undefined;
}

/** A button that only shows more, and is meant to be clicked again and again, has `data-repeatable`. */
export function isRepeatable(control: Element): boolean {
  return control.hasAttribute("data-repeatable");
}

/** Whether a hand that was aimed at the first place would miss the second, or could hit it by mistake. */
export function hasMoved(before: DOMRect, after: DOMRect): boolean {
  const across = Math.abs(after.x + after.width / 2 - (before.x + before.width / 2));
  const down = Math.abs(after.y + after.height / 2 - (before.y + before.height / 2));
  return across > before.width / 2 || down > before.height / 2;
}
