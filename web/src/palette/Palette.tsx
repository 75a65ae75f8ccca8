import { Search } from "lucide-react";
import { useState } from "react";
import { create } from "zustand";
import { Dialog } from "../ui/Dialog";
import { SHORTCUTS, useShortcut } from "../ui/shortcuts";
import { useOptions } from "../ui/useOptions";
import { useCommands } from "./useCommands";
import "./palette.css";

const MOST = 50;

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
  const found = useCommands()
    .filter(({ label, detail = "" }) =>
      words.every((word) => `${label} ${detail}`.toLowerCase().includes(word)),
    )
    .slice(0, MOST)
    .map((action) => ({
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
          aria-expanded={found.length > 0}
          aria-label="Thread or command"
          placeholder="Go to a thread, or run a command…"
          value={query}
          onChange={(event) => setQuery(event.target.value)}
          onKeyDown={(event) => options.handleKey(event)}
          {...options.field}
        />
      </label>
      {options.list || <p className="empty">Nothing matches.</p>}
    </>
  );
}
