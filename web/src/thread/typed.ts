// What the user types in a thread outside its composer: answers, reasons, edits to the queue and a commit's message.
// It is kept in the browser until the host has taken it, since the field that it was typed in can go at any time.

import { stored } from "../ui/stored";

export interface Typed {
  /** The state of the form, in the shape that the form gave it. */
  value: unknown;
  /** The words in it, to offer as a message if the form never comes back. */
  text: string;
}

const NOTHING: Record<string, Typed> = {};

/** By thread, and then by a key that names the form. */
const [useAll, setAll] = stored<Record<string, Record<string, Typed>>>("typed", {});

export const useAllTyped = (thread: string) => useAll((all) => all[thread] ?? NOTHING);

/** Like `useState`, for a form. `textOf` gives the words that must not be lost with it. */
export function useTyped<T>(thread: string, key: string, initial: T, textOf: (value: T) => string) {
  const kept = useAll((all) => all[thread]?.[key]);
  const value = kept ? (kept.value as T) : initial;
  const setValue = (value: T) => {
    const all = useAll.getState();
    setAll({ ...all, [thread]: { ...all[thread], [key]: { value, text: textOf(value) } } });
  };
  return [value, setValue] as const;
}

export function forgetTyped(thread: string, key: string) {
  const all = useAll.getState();
  const { [key]: _forgotten, ...others } = all[thread] ?? NOTHING;
  if (Object.keys(others).length > 0) setAll({ ...all, [thread]: others });
  else forgetAllTyped(thread);
}

export function forgetAllTyped(thread: string) {
  const { [thread]: _forgotten, ...others } = useAll.getState();
  setAll(others);
}
