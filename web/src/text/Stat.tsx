import type { Schemas } from "../api/types";

/** How many lines a change adds and removes. */
export function Stat({ added, removed }: Schemas["DiffStat"]) {
  if (added + removed === 0) return null;
  return (
    <span className="stat">
      {added > 0 && <ins>+{added}</ins>} {removed > 0 && <del>−{removed}</del>}
    </span>
  );
}
