import { Search } from "lucide-react";
import { useState } from "react";
import { navigate } from "wouter/use-browser-location";
import { create } from "zustand";
import { Indexing } from "../search/Indexing";
import { useHits } from "../search/useHits";
import { Dialog } from "../ui/Dialog";
import type { Action } from "../ui/Menu";
import { SHORTCUTS, useShortcut } from "../ui/shortcuts";
import { useOptions } from "../ui/useOptions";
import { useCommands } from "./useCommands";
import "./palette.css";

const MOST = 50;
const MOST_HITS = 6;

const useIsOpen = create(() => false);
const close = () => useIsOpen.setState(false);

export const openPalette = () => useIsOpen.setState(true);

export function Palette() {
  useShortcut(SHORTCUTS.palette, openPalette);
  return (
    useIsOpen() && (
      <Dialog title="Command palette" bare="palette" onClose={close}>
        <Finder />
      </Dialog>
    )
  );
}

function Finder() {
  const [query, setQuery] = useState("");
  const words = query.toLowerCase().split(/\s+/);
  const { hits, isIndexing } = useHits(query, MOST_HITS);
  const commands = useCommands()
    .filter(({ label, detail = "" }) =>
      words.every((word) => `${label} ${detail}`.toLowerCase().includes(word)),
    )
    .slice(0, MOST);
  // Before the hits, so that what Enter does never depends on whether they have come.
  const search: Action = {
    label: `Search every thread for “${query.trim()}”`,
    icon: Search,
    run: () => navigate(`/search?${new URLSearchParams({ q: query })}`),
  };
  const found = (query.trim() ? [...commands, search, ...hits] : commands).map((action) => ({
    ...action,
    run() {
      close();
      action.run();
    },
  }));
  const options = useOptions("Commands and threads", query, found);
  return (
    <>
      <label>
        <Search />
        <input
          role="combobox"
          aria-expanded="true"
          aria-label="Thread or command"
          placeholder="Go to a thread, search, or run a command…"
          value={query}
          onChange={(event) => setQuery(event.target.value)}
          onKeyDown={(event) => options.handleKey(event)}
          {...options.field}
        />
      </label>
      {options.list}
      {isIndexing && <Indexing />}
    </>
  );
}
