import { ChevronDown } from "lucide-react";
import type { Schemas } from "../api/types";
import { useHasDraft } from "../composer/draft";
import { useButtonShortcut } from "../gestures/useButtonShortcut";
import { useTyped } from "../thread/typed";
import { answerKey } from "../thread/typedKeys";
import { Keys } from "../ui/Keys";
import { Menu } from "../ui/Menu";
import { SHORTCUTS } from "../ui/shortcuts";
import type { FormProps } from "./form";

export function Approval({ thread, request, isAnswered, onAnswer }: FormProps) {
  const [reason, setReason] = useTyped(thread, answerKey(request), "", (reason) => reason);
  const isPlan = request.kind === "plan";
  const allow = (scope: Schemas["Scope"]) => onAnswer({ type: "allow", scope });
  const deny = () => onAnswer({ type: "deny", reason: reason.trim() || null });
  // Someone who has written an objection does not mean to allow, and someone with a message means to send that.
  const hasWritten = useHasDraft(thread) || reason !== "";
  const allowButton = useButtonShortcut(SHORTCUTS.allow, { isOn: !hasWritten });
  const denyButton = useButtonShortcut(SHORTCUTS.deny);
  return (
    <fieldset className="buttons" disabled={isAnswered}>
      <input
        aria-label="Reason to deny"
        placeholder={isPlan ? "Or say what to change…" : "Or say what to do instead…"}
        value={reason}
        onChange={(event) => setReason(event.target.value)}
        onKeyDown={({ key, nativeEvent }) => key === "Enter" && reason && !nativeEvent.isComposing && deny()}
      />
      <button ref={denyButton} type="button" className="button" onClick={deny}>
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
      <button ref={allowButton} type="button" className="button primary" onClick={() => allow("once")}>
        {isPlan ? "Approve" : "Allow"} <Keys shortcut={SHORTCUTS.allow} />
      </button>
    </fieldset>
  );
}
