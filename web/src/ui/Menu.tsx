import { Check, ChevronDown, type LucideIcon } from "lucide-react";
import {
  type ComponentProps,
  cloneElement,
  type KeyboardEvent,
  type ReactElement,
  type ReactNode,
  useEffect,
  useId,
  useRef,
  useState,
} from "react";
import { watchArrivals } from "../gestures/arrivals";
import { keepByButton } from "./placeMenu";

/** Something to do or to choose, in a menu, the palette or a list of completions. */
export interface Action {
  label: string;
  detail?: string;
  /** A second line, which a menu has no room for. */
  below?: ReactNode;
  icon?: LucideIcon;
  shortcut?: string;
  /** Set on those that are alternatives. */
  chosen?: boolean;
  disabled?: boolean;
  run(): void;
}

interface MenuProps {
  trigger: ReactElement<ComponentProps<"button">>;
  actions: Action[];
}

/** A popover, so the browser dismisses it and gives the focus back. */
export function Menu({ trigger, actions }: MenuProps) {
  const id = useId();
  const menu = useRef<HTMLDivElement>(null);
  const [isOpen, setOpen] = useState(false);
  // Each response has a menu, and few are ever opened.
  const [hasEntries, setHasEntries] = useState(false);
  useEffect(() => {
    const button = menu.current?.previousElementSibling;
    if (isOpen && menu.current && button) return keepByButton(menu.current, button);
  }, [isOpen]);
  // Its entries can change while it is open, as when the thread's work ends.
  useEffect(() => {
    if (isOpen && menu.current) return watchArrivals(menu.current, { isExpected: true });
  }, [isOpen]);
  const entries = () => [...(menu.current?.querySelectorAll<HTMLElement>("button:enabled") ?? [])];
  const onKeyDown = (event: KeyboardEvent) => {
    const all = entries();
    const at = all.indexOf(event.target as HTMLElement);
    const to = { ArrowDown: (at + 1) % all.length, ArrowUp: at - 1, Home: 0, End: -1 }[event.key];
    if (event.key === "Tab") menu.current?.hidePopover();
    if (to === undefined) return;
    event.preventDefault();
    all.at(to)?.focus();
  };
  return (
    <>
      {cloneElement(trigger, { popoverTarget: id, "aria-haspopup": "menu", "aria-expanded": isOpen })}
      <div
        id={id}
        ref={menu}
        popover="auto"
        role="menu"
        className="menu"
        onKeyDown={onKeyDown}
        onBeforeToggle={() => setHasEntries(true)}
        onToggle={({ newState }) => {
          setOpen(newState === "open");
          if (newState === "open")
            (entries().find((entry) => entry.ariaChecked === "true") ?? entries()[0])?.focus();
        }}
      >
        {(hasEntries ? actions : []).map(({ label, detail, icon: Icon, chosen, disabled, run }) => (
          <button
            key={label + detail}
            type="button"
            className="option"
            {...(chosen === undefined
              ? { role: "menuitem" }
              : { role: "menuitemradio", "aria-checked": chosen })}
            disabled={disabled}
            onPointerMove={({ currentTarget }) => currentTarget.focus()}
            onClick={() => {
              menu.current?.hidePopover();
              run();
            }}
          >
            {Icon && <Icon />}
            <span className="grow">
              {label}
              {detail && <small>{detail}</small>}
            </span>
            {chosen && <Check className="chosen" />}
          </button>
        ))}
      </div>
    </>
  );
}

interface PickerProps {
  name: string;
  /** Left out while it is the agent's own default. */
  value?: string | null;
  icon: LucideIcon;
  actions: Action[];
}

/** A setting that shows its value, and opens its alternatives. */
export function Picker({ name, value, icon: Icon, actions }: PickerProps) {
  const trigger = (
    <button type="button" className="picker" aria-label={`${name}: ${value ?? "default"}`} title={name}>
      <Icon />
      <span className="clip">{value ?? name}</span>
      <ChevronDown className="caret" />
    </button>
  );
  return <Menu trigger={trigger} actions={actions} />;
}
