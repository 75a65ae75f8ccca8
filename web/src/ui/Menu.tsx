import { Menu as Base } from "@base-ui/react/menu";
import { Check, ChevronDown, type LucideIcon } from "lucide-react";
import type { ReactElement } from "react";

/** Something to do or to choose, in a menu, the palette or a list of completions. */
export interface Action {
  label: string;
  detail?: string;
  icon?: LucideIcon;
  shortcut?: string;
  /** Set on those that are alternatives. */
  chosen?: boolean;
  disabled?: boolean;
  run(): void;
}

export function Menu({ trigger, actions }: { trigger: ReactElement; actions: Action[] }) {
  return (
    <Base.Root>
      <Base.Trigger render={trigger} />
      <Base.Portal>
        <Base.Positioner className="menu-place" align="start" sideOffset={6} collisionPadding={8}>
          <Base.Popup className="menu">
            {actions.map(({ label, detail, icon: Icon, chosen, disabled, run }) => (
              <Base.Item
                key={label + detail}
                className="option"
                disabled={disabled}
                onClick={run}
                {...(chosen !== undefined && { role: "menuitemradio", "aria-checked": chosen })}
              >
                {Icon && <Icon />}
                <span className="grow">
                  {label}
                  {detail && <small>{detail}</small>}
                </span>
                {chosen && <Check className="chosen" />}
              </Base.Item>
            ))}
          </Base.Popup>
        </Base.Positioner>
      </Base.Portal>
    </Base.Root>
  );
}

interface PickerProps {
  name: string;
  value: string;
  icon: LucideIcon;
  actions: Action[];
}

/** A setting that shows its value, and opens its alternatives. */
export function Picker({ name, value, icon: Icon, actions }: PickerProps) {
  const trigger = (
    <button type="button" className="picker" aria-label={`${name}: ${value}`} title={name}>
      <Icon />
      <span className="clip">{value}</span>
      <ChevronDown className="caret" />
    </button>
  );
  return <Menu trigger={trigger} actions={actions} />;
}
