import type { ReactNode } from "react";

/** Fixed-width text that may scroll, and so takes the keyboard's focus. */
export function Pane({ className, children }: { className?: string; children: ReactNode }) {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls by keyboard
    <pre className={className} tabIndex={0}>
      {children}
    </pre>
  );
}
