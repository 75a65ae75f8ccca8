import { type KeyboardEvent, useId, useState } from "react";
import { Keys } from "./Keys";
import type { Action } from "./Menu";

const reveal = (option: HTMLElement | null) => void option?.scrollIntoView({ block: "nearest" });

/** A list that is steered from a text field, which keeps the focus. A new `query` starts from the top. */
export function useOptions(name: string, query: string, actions: Action[]) {
  const id = useId();
  const [cursor, setCursor] = useState({ query, index: 0 });
  const active = cursor.query === query ? Math.min(cursor.index, actions.length - 1) : 0;
  const isOpen = actions.length > 0;

  /** Returns whether the key was the list's. */
  const handleKey = (event: KeyboardEvent, accepting = ["Enter"]): boolean => {
    if (!isOpen || event.nativeEvent.isComposing || event.shiftKey || event.altKey) return false;
    const step = { ArrowDown: 1, ArrowUp: actions.length - 1 }[event.key];
    if (step !== undefined) setCursor({ query, index: (active + step) % actions.length });
    else if (accepting.includes(event.key)) actions[active]?.run();
    else return false;
    event.preventDefault();
    return true;
  };

  const list = isOpen && (
    <div id={id} className="options" role="listbox" aria-label={name} tabIndex={0}>
      {actions.map(({ label, detail, below, icon: Icon, shortcut, run }, index) => (
        // biome-ignore lint/a11y: the keys and the focus are the field's
        <div
          key={index}
          id={`${id}-${index}`}
          ref={index === active ? reveal : undefined}
          className="option"
          role="option"
          aria-selected={index === active}
          onPointerMove={() => setCursor({ query, index })}
          onMouseDown={(event) => event.preventDefault()}
          onClick={run}
        >
          {Icon && <Icon />}
          <span className="clip">{label}</span>
          <small className="grow clip">{detail}</small>
          {shortcut && <Keys shortcut={shortcut} />}
          {below}
        </div>
      ))}
    </div>
  );
  const field = isOpen ? { "aria-controls": id, "aria-activedescendant": `${id}-${active}` } : {};
  return { list, field, handleKey };
}
