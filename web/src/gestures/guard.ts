// A gesture acts only on what was on the screen before it began. These listeners hear every click and key
// before the app does and drop those that would break that rule, so no button needs a guard of its own.

import { wasReadyAt } from "./arrivals";
import { controlOf, isRepeatable } from "./controls";
import { endClicking, isRepeatedClick, notePointer } from "./repeatedClicks";
import { endKeying, isRepeatedKey } from "./repeatedKeys";

/** The latest press of the pointer, which is what the next click ends. */
let press = { beganAt: 0, isRepeat: false };

function drop(event: Event) {
  event.preventDefault();
  event.stopImmediatePropagation();
}

function onMouseDown(event: MouseEvent) {
  endKeying();
  press = { beganAt: event.timeStamp, isRepeat: isRepeatedClick(event) };
}

function onClick(event: MouseEvent) {
  const control = controlOf(event.target);
  if (control && isRepeatable(control)) return;
  // A click that a key made has no count, and no press before it.
  const isByPointer = event.detail > 0;
  if (isByPointer && press.isRepeat) return drop(event);
  const beganAt = isByPointer ? press.beganAt : event.timeStamp;
  if (control && !wasReadyAt(control, beganAt)) drop(event);
}

function onKeyDown(event: KeyboardEvent) {
  if (isRepeatedKey(event)) drop(event);
}

/** Someone who types between two clicks or two presses of Enter means both. */
function onBeforeInput() {
  endClicking();
  endKeying();
}

export function guardGestures() {
  const first = { capture: true };
  addEventListener("pointerdown", notePointer, first);
  addEventListener("pointermove", notePointer, first);
  addEventListener("mousedown", onMouseDown, first);
  addEventListener("click", onClick, first);
  addEventListener("keydown", onKeyDown, first);
  addEventListener("beforeinput", onBeforeInput, first);
}
