import { create } from "zustand";

const PREFIX = "abide.";

export function read<T>(name: string): T | undefined {
  try {
    return JSON.parse(localStorage.getItem(PREFIX + name) ?? "null") ?? undefined;
  } catch {
    return undefined;
  }
}

/** Returns whether there was room for it. `undefined` removes it. */
export function write(name: string, value: unknown): boolean {
  try {
    if (value === undefined) localStorage.removeItem(PREFIX + name);
    else localStorage.setItem(PREFIX + name, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}

export function readAll<T>(start: string): T[] {
  const keys = Object.keys(localStorage).filter((key) => key.startsWith(PREFIX + start));
  return keys.flatMap((key) => read<T>(key.slice(PREFIX.length)) ?? []);
}

/** Calls `listener` when another tab writes a name that starts so. It gets no name if all were cleared. */
export function onWrite(start: string, listener: (name?: string) => void) {
  addEventListener("storage", ({ key }) => {
    if (key === null || key.startsWith(PREFIX + start)) listener(key?.slice(PREFIX.length));
  });
}

/** A value that outlives the page, and is the same in every tab. */
export function stored<T>(name: string, initial: T) {
  const current = () => read<T>(name) ?? initial;
  const useValue = create<T>(current);
  onWrite(name, () => useValue.setState(current(), true));
  const set = (value: T | undefined) => {
    write(name, value);
    useValue.setState(value ?? initial, true);
  };
  return [useValue, set] as const;
}
