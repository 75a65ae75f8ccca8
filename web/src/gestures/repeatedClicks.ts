// Tells the second half of a double click or a double tap from a click of its own. It goes by time and place,
// since a touch screen does not always count its taps.

import { controlOf, hasMoved } from "./controls";

/** What most systems take for a double click. */
const DOUBLE_CLICK_MS = 500;
/** How far apart the two halves can land. A finger is far less exact than a mouse. */
const MOUSE_REACH_PX = 10;
const FINGER_REACH_PX = 40;

interface FirstClick {
  at: number;
  x: number;
  y: number;
  reachPx: number;
  wasOnControl: boolean;
  /** The other controls that were in sight within its reach, and where each was. */
  neighbours: Map<Element, DOMRect>;
}

let first: FirstClick | undefined;
let isMouse = true;

/** Has the next click count as one of its own. */
export function endClicking() {
  first = undefined;
}

/** Takes the pointer's own events, since a touch makes mouse events too and only these say which it was. */
export function notePointer(event: PointerEvent) {
  isMouse = event.pointerType === "mouse";
  // A mouse that has left the place and come back was aimed anew.
  if (first && isMouse && !isWithinReach(first, event)) endClicking();
}

/** Takes each `mousedown`, before the page has reacted to it. */
export function isRepeatedClick(event: MouseEvent): boolean {
  if (first && repeats(first, event)) {
    // The first click may have put the focus in a field, from which this one would take it.
    if (first.wasOnControl) event.preventDefault();
    return true;
  }
  const reachPx = isMouse ? MOUSE_REACH_PX : FINGER_REACH_PX;
  first = {
    at: event.timeStamp,
    x: event.clientX,
    y: event.clientY,
    reachPx,
    wasOnControl: controlOf(event.target) !== undefined,
    neighbours: neighboursOf(event, reachPx),
  };
  return false;
}

function repeats(first: FirstClick, event: MouseEvent): boolean {
  // The time runs from the first click and not from the latest, so that steady clicking gets through.
  const isSoon = event.timeStamp - first.at < DOUBLE_CLICK_MS;
  // The user may have set their system to count slower clicks as double.
  const isCountedDouble = event.detail === 2;
  return (isSoon || isCountedDouble) && isWithinReach(first, event) && !isOnNeighbour(first, event);
}

function isWithinReach(first: FirstClick, event: MouseEvent): boolean {
  return Math.hypot(event.clientX - first.x, event.clientY - first.y) <= first.reachPx;
}

/** A quick click on the next checkbox of a list is meant, since that checkbox was there to be seen. */
function isOnNeighbour(first: FirstClick, event: MouseEvent): boolean {
  const control = controlOf(event.target);
  const before = control && first.neighbours.get(control);
  if (!control || !before) return false;
  return !hasMoved(before, control.getBoundingClientRect());
}

/** It asks what is at points around the click, since a control's own box does not say whether it is covered. */
function neighboursOf(event: MouseEvent, reachPx: number): Map<Element, DOMRect> {
  const steps = [-reachPx, -reachPx / 2, 0, reachPx / 2, reachPx];
  const clicked = controlOf(event.target);
  const neighbours = new Map<Element, DOMRect>();
  for (const across of steps) {
    for (const down of steps) {
      const control = controlOf(document.elementFromPoint(event.clientX + across, event.clientY + down));
      if (!control || control === clicked) continue;
      const box = control.getBoundingClientRect();
      // One that reaches under the click was partly covered, as by a menu, and the second half would land on it.
      if (!holds(box, event)) neighbours.set(control, box);
    }
  }
  return neighbours;
}

function holds(box: DOMRect, { clientX, clientY }: MouseEvent): boolean {
  return clientX > box.left && clientX < box.right && clientY > box.top && clientY < box.bottom;
}
