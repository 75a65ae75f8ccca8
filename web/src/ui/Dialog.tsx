import { X } from "lucide-react";
import { type MouseEvent, type ReactNode, useLayoutEffect, useRef } from "react";
import { IconButton } from "./IconButton";

interface Props {
  title: string;
  /** One that lays itself out, with no header. */
  bare?: "palette" | "drawer";
  onClose(): void;
  children: ReactNode;
}

/** A modal dialog, open for as long as it is rendered. */
export function Dialog({ title, bare, onClose, children }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    // Closing it, and not only removing it, is what gives the focus back.
    return () => element?.close();
  }, []);

  // A drag between the content and the backdrop also makes a click on the dialog, so both of its ends are checked.
  const isPressOnBackdrop = useRef(false);
  const hasInput = useRef(false);
  const isOnBackdrop = ({ target }: MouseEvent) => target === dialog.current;
  const onClick = (event: MouseEvent) => {
    // A stray click must not throw away what was entered. Escape and Close are deliberate.
    const isWorthKeeping = hasInput.current && !bare;
    if (isOnBackdrop(event) && isPressOnBackdrop.current && !isWorthKeeping) onClose();
  };
  return (
    // biome-ignore lint/a11y/useKeyWithClickEvents: a click on the backdrop does what Escape does
    <dialog
      ref={dialog}
      aria-label={title}
      className={bare ?? "dialog"}
      onClose={onClose}
      onInput={() => {
        hasInput.current = true;
      }}
      onMouseDown={(event) => {
        isPressOnBackdrop.current = isOnBackdrop(event);
      }}
      onMouseUp={(event) => {
        isPressOnBackdrop.current &&= isOnBackdrop(event);
      }}
      onClick={onClick}
    >
      <div>
        {children}
        {/* Last, so that the focus starts on the content. It is drawn first. */}
        {!bare && (
          <header>
            <h2>{title}</h2>
            <IconButton icon={X} label="Close" onClick={onClose} />
          </header>
        )}
      </div>
    </dialog>
  );
}
