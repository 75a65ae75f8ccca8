import type { Thread } from "../api/types";

/** How far a move is. It comes with the thread, so every tab has it, and has it after a reload. */
export function Moving({ thread: { moving } }: { thread: Thread }) {
  if (!moving) return null;
  return (
    <ul className="tray" aria-label="Move">
      <li>
        <span className="spinner" />
        <span className="grow" role="status">
          Moving to {moving.to} <span className="muted">· {moving.step}</span>
        </span>
      </li>
    </ul>
  );
}
