import { FileText, SquareSlash } from "lucide-react";
import type { Schemas } from "../api/types";
import type { Folder } from "../machines/machines";
import type { Action } from "../ui/Menu";
import { useFiles } from "./useFiles";

const MOST = 30;

interface Context {
  /** The text up to the caret. */
  typed: string;
  folder?: Folder;
  commands?: Schemas["Listing"][];
  /** Replaces the last `length` characters before the caret. */
  complete(length: number, text: string): void;
}

interface Completions {
  actions: Action[];
  /** Whether files are being looked for, and some may yet be found. */
  isSearching: boolean;
}

/** The agent's commands after a `/` that starts the message, and the directory's files after an `@`. */
export function useCompletions({ typed, folder, commands = [], complete }: Context): Completions {
  const command = /^\/(\S*)$/.exec(typed)?.[1];
  const file = /\s@(\S*)$/.exec(` ${typed}`.slice(-300))?.[1];
  const { paths, isSearching } = useFiles(folder, file);

  if (command !== undefined) {
    const rank = (name: string) => name.toLowerCase().indexOf(command.toLowerCase());
    const actions = commands
      .filter(({ name }) => rank(name) >= 0)
      .sort((a, b) => rank(a.name) - rank(b.name))
      .slice(0, MOST)
      .map(({ name, description }) => ({
        label: `/${name}`,
        detail: description,
        icon: SquareSlash,
        run: () => complete(typed.length, `/${name} `),
      }));
    return { actions, isSearching: false };
  }
  if (file === undefined) return { actions: [], isSearching: false };
  const actions = paths.slice(0, MOST).map((path) => ({
    label: path,
    icon: FileText,
    run: () => complete(file.length, /\s/.test(path) ? `"${path}" ` : `${path} `),
  }));
  return { actions, isSearching };
}
