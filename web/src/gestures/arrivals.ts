// Where the host decides what shows, a button can appear or slide under a hand that was aimed at something else.
// Such a button is dimmed, and takes no click or key, until the user has had the time to see it.

import { hasMoved, isRepeatable } from "./controls";

/** Longer than it takes to notice a change and hold back a click, and shorter than it takes to read a request. */
const TIME_TO_SEE_MS = 500;

/** The time, by the clock of events, from which each button that has arrived takes gestures. */
const readyTimes = new WeakMap<Element, number>();

export function wasReadyAt(control: Element, time: number): boolean {
  return time >= (readyTimes.get(control) ?? 0);
}

function holdBack(button: Element) {
  const readyAt = performance.now() + TIME_TO_SEE_MS;
  readyTimes.set(button, readyAt);
  // Not `disabled`, which would take the focus from it.
  button.setAttribute("aria-disabled", "true");
  setTimeout(() => {
    const isLatest = readyTimes.get(button) === readyAt;
    if (isLatest) button.removeAttribute("aria-disabled");
  }, TIME_TO_SEE_MS);
}

/** A menu or a dialog inside the region is opened by the user, and `data-unwatched` leaves out any other part. */
function buttonsOf(region: Element): Element[] {
  return [...region.querySelectorAll("button")].filter((button) => {
    const exemptPart = button.closest("[popover], dialog, [data-unwatched]");
    const isExempt = exemptPart !== null && !exemptPart.contains(region);
    return !isExempt && !isRepeatable(button);
  });
}

function placesIn(region: Element): Map<Element, DOMRect> {
  return new Map(buttonsOf(region).map((button) => [button, button.getBoundingClientRect()]));
}

/**
 * Holds back each button that appears or moves in `region`, and returns how to stop. With `isExpected`, those that
 * are there at the start are ready at once, as in a menu that the user has just opened.
 */
export function watchArrivals(region: Element, { isExpected = false } = {}): () => void {
  let places = isExpected ? placesIn(region) : new Map<Element, DOMRect>();

  const resizes = new ResizeObserver(survey);
  const mutations = new MutationObserver(survey);
  function survey() {
    const current = placesIn(region);
    for (const [button, place] of current) {
      const before = places.get(button);
      if (!before || hasMoved(before, place)) holdBack(button);
    }
    places = current;
    // One part that grows moves the others, also when the region keeps its size.
    for (const part of region.children) resizes.observe(part);
  }
  /** The user moves these themselves. */
  const onScroll = () => {
    places = placesIn(region);
  };
  /** What came while the tab was hidden is new to the user now. */
  const onVisibilityChange = () => {
    places.clear();
    survey();
  };

  const stopped = new AbortController();
  region.addEventListener("scroll", onScroll, { capture: true, signal: stopped.signal });
  addEventListener("resize", survey, { signal: stopped.signal });
  document.addEventListener("visibilitychange", onVisibilityChange, { signal: stopped.signal });
  mutations.observe(region, { childList: true, subtree: true });
  resizes.observe(region);
  survey();
  return () => {
    stopped.abort();
    mutations.disconnect();
    resizes.disconnect();
  };
}

/** The `ref` of a region whose buttons come and go by themselves. */
export function watched(region: Element | null) {
  if (region) return watchArrivals(region);
}
