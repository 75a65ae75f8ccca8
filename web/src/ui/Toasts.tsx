import { CircleAlert, X } from "lucide-react";
import { create } from "zustand";
import { IconButton } from "./IconButton";
import { explain } from "./Trouble";
import { Worded } from "./Worded";

const SHOWN_MS = 12_000;

const useToasts = create<string[]>(() => []);

function dismiss(text: string) {
  useToasts.setState((texts) => texts.filter((other) => other !== text), true);
}

/** Tells the user of a failure that has no place of its own on the screen. */
export function complain(error: unknown) {
  const text = explain(error);
  useToasts.setState((texts) => [...new Set([...texts, text])], true);
  setTimeout(() => dismiss(text), SHOWN_MS);
}

export function Toasts() {
  return (
    <div className="toasts" role="alert">
      {useToasts().map((text) => (
        <div key={text} className="toast">
          <CircleAlert />
          <p className="grow">
            <Worded text={text} />
          </p>
          <IconButton icon={X} label="Dismiss" onClick={() => dismiss(text)} />
        </div>
      ))}
    </div>
  );
}
