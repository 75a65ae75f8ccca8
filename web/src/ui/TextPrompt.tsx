import { useState } from "react";
import { create } from "zustand";
import { Dialog } from "./Dialog";

interface Prompt {
  title: string;
  initial?: string;
  onDone(text: string): void;
}

const usePrompt = create<Prompt | null>(() => null);
const close = () => usePrompt.setState(null, true);

/** Asks for one line of text, in a dialog. */
export function promptFor(prompt: Prompt) {
  usePrompt.setState(prompt, true);
}

export function TextPrompt() {
  const prompt = usePrompt();
  return prompt && <Form {...prompt} />;
}

function Form({ title, initial = "", onDone }: Prompt) {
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
