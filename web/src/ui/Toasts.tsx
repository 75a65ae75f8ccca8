import { CircleAlert, Info, X } from "lucide-react";
import { create } from "zustand";
import { IconButton } from "./IconButton";
import { explain } from "./Trouble";
import { Worded } from "./Worded";

const SHOWN_MS = 12_000;

interface Toast {
  text: string;
  isFailure: boolean;
}

const useToasts = create<Toast[]>(() => []);

function dismiss(toast: Toast) {
  useToasts.setState((toasts) => toasts.filter((other) => other !== toast), true);
}

function show(toast: Toast, stays: boolean) {
  useToasts.setState((toasts) => [...toasts.filter(({ text }) => text !== toast.text), toast], true);
  if (!stays) setTimeout(() => dismiss(toast), SHOWN_MS);
}

/** Tells the user of a failure that has no place of its own on the screen. */
export const complain = (error: unknown) => show({ text: explain(error), isFailure: true }, false);

/** Says how something went. What the user may have to act on `stays` until it is dismissed. */
export const inform = (text: string, { stays = false } = {}) => show({ text, isFailure: false }, stays);

export function Toasts() {
  return (
    <div className="toasts" role="alert">
      {useToasts().map((toast) => (
        <div key={toast.text} className={toast.isFailure ? "toast failure" : "toast"}>
          {toast.isFailure ? <CircleAlert /> : <Info />}
          <p className="grow">
            <Worded text={toast.text} />
          </p>
          <IconButton icon={X} label="Dismiss" onClick={() => dismiss(toast)} />
        </div>
      ))}
    </div>
  );
}
