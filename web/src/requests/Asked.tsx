import { ChevronsDown } from "lucide-react";
import { type ReactNode, useEffect, useRef, useState } from "react";

/** Less than this is the padding under the last line. */
const SLACK_PX = 12;

/** What a request asks. It scrolls while the buttons stay, and says so, since a phone draws no scroll bar. */
export function Asked({ children }: { children: ReactNode }) {
  const scroller = useRef<HTMLDivElement>(null);
  const [hasMore, setHasMore] = useState(false);
  useEffect(() => {
    const element = scroller.current;
    if (!element) return;
    const measure = () => {
      setHasMore(element.scrollHeight - element.scrollTop - element.clientHeight > SLACK_PX);
    };
    const resizes = new ResizeObserver(measure);
    for (const part of [element, ...element.children]) resizes.observe(part);
    element.addEventListener("scroll", measure);
    return () => {
      resizes.disconnect();
      element.removeEventListener("scroll", measure);
    };
  }, []);
  return (
    <div className="asked">
      <div ref={scroller} className="asked-text">
        {children}
      </div>
      {hasMore && (
        <span className="tag waiting">
          <ChevronsDown /> More below
        </span>
      )}
    </div>
  );
}
