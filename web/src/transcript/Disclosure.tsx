import { ChevronRight } from "lucide-react";
import type { ReactNode } from "react";
import { useOpenThread } from "./context";

/** A row's key, and whether it is open. That is kept by the thread, since rows leave the document. */
export interface Opening {
  id: string;
  isOpen: boolean;
}

type Props = Opening & { className?: string; isEmpty?: boolean; children: ReactNode };

/** One line that opens to show more, unless there is no more. */
export function Disclosure({ id, isOpen, className = "", isEmpty, children }: Props) {
  const open = useOpenThread();
  if (isEmpty) return <div className={`line ${className}`}>{children}</div>;
  const toggle = () => {
    // The line stays under the pointer, instead of being pushed up by what it opens.
    if (!isOpen) open.watchEnd(false);
    open.setOpen(id, !isOpen);
  };
  return (
    <button type="button" className={`line ${className}`} aria-expanded={isOpen} onClick={toggle}>
      {children}
      <ChevronRight className="chevron" />
    </button>
  );
}
