import { choose, useChoices } from "../start/choices";
import "./branch.css";

const VERBATIM = { autoCapitalize: "off", autoCorrect: "off", spellCheck: false };

/** Where a new thread's worktree starts, and what its branch is called. */
export function BranchFields() {
  const { base, branch } = useChoices();
  return (
    <div className="branch-fields">
      <input
        {...VERBATIM}
        aria-label="Base"
        placeholder="Base (optional)"
        value={base ?? ""}
        onChange={(event) => choose({ base: event.target.value.trim() || undefined })}
      />
      <input
        {...VERBATIM}
        aria-label="Branch name"
        placeholder="Branch name (optional)"
        value={branch ?? ""}
        onChange={(event) => choose({ branch: event.target.value.trim() || undefined })}
      />
    </div>
  );
}
