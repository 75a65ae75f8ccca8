import { SquareTerminal } from "lucide-react";
import { SHORTCUTS, useShortcut } from "../ui/shortcuts";
import { showTerminal, useIsTerminalOpen } from "./address";

export function TerminalButton() {
  const isOpen = useIsTerminalOpen();
  const toggle = () => showTerminal(!isOpen);
  useShortcut(SHORTCUTS.terminal, toggle);
  return (
    <button type="button" className="picker" aria-label="Terminal" aria-expanded={isOpen} onClick={toggle}>
      <SquareTerminal /> <span className="wide-only">Terminal</span>
    </button>
  );
}
