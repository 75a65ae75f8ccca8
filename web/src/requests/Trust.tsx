import type { FormProps } from "./form";

/** It has no keys, since the request comes right after a thread's first message, which Ctrl+Enter also sends. */
export function Trust({ isAnswered, onAnswer }: FormProps) {
  return (
    <fieldset className="buttons" disabled={isAnswered}>
      <button type="button" className="button" onClick={() => onAnswer({ type: "deny" })}>
        Do not start
      </button>
      <button
        type="button"
        className="button primary"
        onClick={() => onAnswer({ type: "allow", scope: "once" })}
      >
        Trust this folder
      </button>
    </fieldset>
  );
}
