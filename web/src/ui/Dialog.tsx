import { Dialog as Base } from "@base-ui/react/dialog";
import { X } from "lucide-react";
import type { ReactNode } from "react";
import { IconButton } from "./IconButton";

interface Props {
  title: string;
  /** One that lays itself out, with no header. */
  bare?: "palette" | "drawer";
  onClose(): void;
  children: ReactNode;
}

/** Open for as long as it is rendered. */
export function Dialog({ title, bare, onClose, children }: Props) {
  return (
    <Base.Root open onOpenChange={onClose}>
      <Base.Portal>
        <Base.Backdrop className="backdrop" />
        <Base.Popup className={bare ?? "dialog"} aria-label={title}>
          {children}
          {/* Last, so that focus starts on the content. It is drawn first. */}
          {!bare && (
            <header>
              <Base.Title>{title}</Base.Title>
              <IconButton icon={X} label="Close" onClick={onClose} />
            </header>
          )}
        </Base.Popup>
      </Base.Portal>
    </Base.Root>
  );
}
