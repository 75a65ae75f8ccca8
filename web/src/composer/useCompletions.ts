import { FileText, SquareSlash } from "lucide-react";
import useSWR from "swr";
import { api, reply } from "../api/client";
import type { Schemas } from "../api/types";
import type { Folder } from "../machines/machines";
import type { Action } from "../ui/Menu";

const MOST = 30;

interface Context {
  /** The text up to the caret. */
  typed: string;
  folder?: Folder;
  commands?: Schemas["Listing"][];
  /** Replaces the last `length` characters before the caret. */
  complete(length: number, text: string): void;
}

/** The agent's commands after a `/` that starts the message, and the directory's files after an `@`. */
export function useCompletions({ typed, folder, commands = [], complete }: Context): Action[] {
  const command = /^\/(\S*)$/.exec(typed)?.[1];
  const file = /\s@(\S*)$/.exec(` ${typed}`.slice(-300))?.[1];
  const { data } = useSWR(
    folder && file !== undefined
      ? { machine: folder.machine, thread: folder.thread, dir: folder.path, q: file }
      : null,
    (query) => reply(api.GET("/api/files", { params: { query } })),
    { keepPreviousData: true },
  );

  if (command !== undefined) {
    const rank = (name: string) => name.toLowerCase().indexOf(command.toLowerCase());
    return commands
      .filter(({ name }) => rank(name) >= 0)
      .sort((a, b) => rank(a.name) - rank(b.name))
      .slice(0, MOST)
      .map(({ name, description }) => ({
        label: `/${name}`,
        detail: description,
        icon: SquareSlash,
        run: () => complete(typed.length, `/${name} `),
      }));
  }
  if (file === undefined) return [];
  return (data?.files ?? []).slice(0, MOST).map((path) => ({
    label: path,
    icon: FileText,
    run: () => complete(file.length, /\s/.test(path) ? `"${path}" ` : `${path} `),
  }));
}
