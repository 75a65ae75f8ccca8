import { ChevronDown } from "lucide-react";
import { useState } from "react";
import type { Request, Schemas } from "../api/types";
import { Keys } from "../ui/Keys";
import { Menu } from "../ui/Menu";
import { SHORTCUTS, useShortcut } from "../ui/shortcuts";

export function Approval({
  request,
  onAnswer,
}: {
  request: Request;
  onAnswer(answer: Schemas["Answer"]): void;
}) {
  const [reason, setReason] = useState("");
  const isPlan = request.kind === "plan";
  const allow = (scope: Schemas["Scope"]) => onAnswer({ type: "allow", scope });
  const deny = () => onAnswer({ type: "deny", reason: reason.trim() || null });
  // Someone who has written an objection does not mean to allow.
  useShortcut(SHORTCUTS.allow, reason ? undefined : () => allow("once"));
  useShortcut(SHORTCUTS.deny, deny);
  return (
    <div className="buttons">
      <input
        aria-label="Reason to deny"
        placeholder={isPlan ? "Or say what to change…" : "Or say what to do instead…"}
        value={reason}
        onChange={(event) => setReason(event.target.value)}
        onKeyDown={({ key, nativeEvent }) => key === "Enter" && reason && !nativeEvent.isComposing && deny()}
      />
      <button type="button" className="button" onClick={deny}>
        {isPlan ? "Keep planning" : "Deny"} <Keys shortcut={SHORTCUTS.deny} />
      </button>
      {request.offers.length > 0 && (
        <Menu
          trigger={
            <button type="button" className="button">
              Always <ChevronDown />
            </button>
          }
          actions={request.offers.map(({ scope, covers }) => ({
            label: `Allow for this ${scope}`,
            detail: covers,
            run: () => allow(scope),
          }))}
        />
      )}
      <button type="button" className="button primary" onClick={() => allow("once")}>
        {isPlan ? "Approve" : "Allow"} <Keys shortcut={SHORTCUTS.allow} />
      </button>
    </div>
  );
}
