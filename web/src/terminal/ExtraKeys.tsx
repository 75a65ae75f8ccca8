import { ArrowDown, ArrowLeft, ArrowRight, ArrowUp } from "lucide-react";
import type { ComponentProps } from "react";
import { useStore } from "zustand";
import type { Emulator } from "./Emulator";

const ARROWS = [
  { label: "Left", letter: "D", icon: <ArrowLeft /> },
  { label: "Down", letter: "B", icon: <ArrowDown /> },
  { label: "Up", letter: "A", icon: <ArrowUp /> },
  { label: "Right", letter: "C", icon: <ArrowRight /> },
];

/** The keys that a phone's keyboard lacks. They show only on a touch screen. */
export function ExtraKeys({ emulator }: { emulator: Emulator }) {
  const isControlHeld = useStore(emulator.isControlHeld);
  const paste = async () => emulator.paste(await navigator.clipboard.readText());
  return (
    <div className="extra-keys">
      <Key onClick={() => emulator.press("\x1b")}>Esc</Key>
      <Key onClick={() => emulator.press("\t")}>Tab</Key>
      <Key aria-pressed={isControlHeld} onClick={() => emulator.isControlHeld.setState(!isControlHeld)}>
        Ctrl
      </Key>
      {ARROWS.map(({ label, letter, icon }) => (
        <Key key={label} aria-label={label} onClick={() => emulator.pressArrow(letter)}>
          {icon}
        </Key>
      ))}
      {/* Only a secure page has a clipboard, and the user may refuse it, which needs no message. */}
      {navigator.clipboard && <Key onClick={() => paste().catch(() => {})}>Paste</Key>}
    </div>
  );
}

function Key(props: ComponentProps<"button">) {
  // If the button took the focus, the phone would put its keyboard away.
  const keepFocus = (event: { preventDefault(): void }) => event.preventDefault();
  return <button type="button" className="button" data-repeatable onMouseDown={keepFocus} {...props} />;
}
