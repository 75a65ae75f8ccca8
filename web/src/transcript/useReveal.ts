import { type RefObject, useLayoutEffect, useRef } from "react";
import type { Sought } from "../search/sought";
import type { OpenThread } from "../thread/OpenThread";
import { SLACK_PX } from "./useStickToEnd";

const MOST_MARKS = 200;
const GESTURES = ["wheel", "touchmove", "keydown", "pointerdown"];

/** Where `words` occur in an element's text, also across the elements inside it. */
function rangesOf(element: Element, words: string): Range[] {
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  const nodes: { node: Node; start: number }[] = [];
  let text = "";
  while (walker.nextNode()) {
    nodes.push({ node: walker.currentNode, start: text.length });
    text += walker.currentNode.textContent;
  }
  const ranges: Range[] = [];
  for (let at = text.indexOf(words); words && at >= 0; at = text.indexOf(words, at + words.length)) {
    const end = at + words.length;
    const [first, last] = [
      nodes.findLast(({ start }) => start <= at),
      nodes.findLast(({ start }) => start < end),
    ];
    if (!first || !last || ranges.length === MOST_MARKS) break;
    const range = new Range();
    range.setStart(first.node, at - first.start);
    range.setEnd(last.node, end - last.start);
    ranges.push(range);
  }
  return ranges;
}

function centre(target: Range | Element, scroller: Element) {
  const { top, height } = scroller.getBoundingClientRect();
  scroller.scrollTop += Math.round(target.getBoundingClientRect().top - top - height * 0.4);
}

/**
 * Marks the sought words in the row that has the class `found`. They are held in view until the reader takes over,
 * since the rows around them have yet to be measured, and their own text may have yet to load.
 */
export function useReveal(
  open: OpenThread,
  scroller: RefObject<HTMLElement | null>,
  sought: Sought | undefined,
) {
  const hold = useRef<() => void>(undefined);
  useLayoutEffect(() => {
    const transcript = scroller.current;
    const row = transcript?.querySelector(".found");
    if (!sought || !transcript || !row) return;
    let first: Range | undefined;
    hold.current = () => {
      const pane = first?.startContainer.parentElement?.closest("pre");
      if (first && pane) centre(first, pane);
      centre(first ?? row, transcript);
      const { scrollHeight, scrollTop, clientHeight } = transcript;
      if (scrollHeight - scrollTop - clientHeight > SLACK_PX) open.watchEnd(false);
    };
    const mark = () => {
      const ranges = rangesOf(row, sought.words);
      [first] = ranges;
      CSS.highlights?.set("found", new Highlight(...ranges));
      hold.current?.();
    };
    const release = () => {
      hold.current = undefined;
    };
    const [changes, ended] = [new MutationObserver(mark), new AbortController()];
    changes.observe(row, { subtree: true, childList: true, characterData: true });
    for (const gesture of GESTURES)
      addEventListener(gesture, release, { capture: true, passive: true, signal: ended.signal });
    mark();
    return () => {
      release();
      ended.abort();
      changes.disconnect();
      CSS.highlights?.delete("found");
    };
  }, [open, scroller, sought]);
  useLayoutEffect(() => hold.current?.());
}
