const GAP_PX = 6;
/** A menu keeps this far from the window's edges. */
const MARGIN_PX = 4;

/** With anchor positioning, overlays.css puts a menu by its button and keeps it there. */
const IS_PLACED_BY_CSS = CSS.supports("position-area", "bottom");

/** Keeps an open menu by its button in a browser whose CSS cannot. Returns how to stop. */
export function keepByButton(menu: HTMLElement, button: Element): (() => void) | undefined {
  if (IS_PLACED_BY_CSS) return;
  const update = () => place(menu, button);
  const resizes = new ResizeObserver(update);
  resizes.observe(menu);
  addEventListener("resize", update);
  addEventListener("scroll", update, { capture: true });
  update();
  menu.classList.add("placed");
  return () => {
    menu.classList.remove("placed");
    resizes.disconnect();
    removeEventListener("resize", update);
    removeEventListener("scroll", update, { capture: true });
  };
}

/** Puts it below its button, or else above it, and within the window. */
function place(menu: HTMLElement, button: Element) {
  const anchor = button.getBoundingClientRect();
  const { width, height } = menu.getBoundingClientRect();
  const { clientWidth, clientHeight } = document.documentElement;
  const left = firstThatFits([anchor.left, anchor.right - width], width, clientWidth);
  const top = firstThatFits([anchor.bottom + GAP_PX, anchor.top - GAP_PX - height], height, clientHeight);
  menu.style.inset = `${top}px auto auto ${left}px`;
}

/** The first of `starts` from which `length` fits into `room`. If none does, the first is moved until it fits. */
function firstThatFits(starts: [number, number], length: number, room: number): number {
  const latest = room - MARGIN_PX - length;
  const fitting = starts.find((start) => start >= MARGIN_PX && start <= latest);
  return fitting ?? Math.max(MARGIN_PX, Math.min(starts[0], latest));
}
