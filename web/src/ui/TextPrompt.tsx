import { useState } from "react";
import { Dialog } from "./Dialog";
import { showDialog } from "./Overlay";

interface Prompt {
  title: string;
  initial?: string;
  onDone(text: string): void;
}

/** Asks for one line of text, in a dialog. */
export function promptFor(prompt: Prompt) {
  showDialog((close) => <Form {...prompt} close={close} />);
}

function Form({ title, initial = "", onDone, close }: Prompt & { close(): void }) {
  const [text, setText] = useState(initial);
  return (
    <Dialog title={title} onClose={close}>
      <form
        className="inline-form"
        onSubmit={(event) => {
          event.preventDefault();
          close();
          onDone(text.trim());
        }}
      >
        <input
          aria-label={title}
          value={text}
          onFocus={(event) => event.target.select()}
          onChange={(event) => setText(event.target.value)}
        />
        <button type="submit" className="button primary" disabled={!text.trim()}>
          Save
        </button>
      </form>
    </Dialog>
  );
}
