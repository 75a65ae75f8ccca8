import { CornerLeftUp, Folder } from "lucide-react";
import { useState } from "react";
import { useFolder } from "../api/queries";
import { useShortPath } from "../connection/host";
import { LOCAL } from "../machines/machines";
import { Dialog } from "../ui/Dialog";
import { baseName } from "../ui/format";
import type { Action } from "../ui/Menu";
import { Trouble } from "../ui/Trouble";
import { useOptions } from "../ui/useOptions";

const MOST_FOLDERS = 200;

interface Props {
  title: string;
  machine?: string;
  initial: string;
  onChoose(path: string): void;
  onClose(): void;
}

const slashed = (path: string) => (path.endsWith("/") ? path : `${path}/`);

/** A path to type or to click through: up to its last slash it names a folder, and the rest narrows the list. */
export function FolderDialog({ title, machine = LOCAL, initial, onChoose, onClose }: Props) {
  const shortOnHost = useShortPath();
  // On another machine, `~` is another folder.
  const short = (path: string) => (machine === LOCAL ? shortOnHost(path) : path);
  const [typed, setTyped] = useState(slashed(short(initial)));
  const split = typed.lastIndexOf("/") + 1;
  const [path, rest] = [typed.slice(0, split) || "~", typed.slice(split)];
  const { data, error } = useFolder(path, machine);

  const enter = (label: string, icon: Action["icon"], to: string) => ({
    label,
    icon,
    run: () => setTyped(slashed(short(to))),
  });
  const inside = (name: string) => slashed(data?.path ?? "") + name;
  const names = (data?.folders ?? []).filter((name) => name.toLowerCase().includes(rest.toLowerCase()));
  const options = useOptions("Folders", typed, [
    ...names.slice(0, MOST_FOLDERS).map((name) => enter(name, Folder, inside(name))),
    ...(data?.parent && !rest ? [enter("Up one level", CornerLeftUp, data.parent)] : []),
  ]);
  const choice = rest ? names.includes(rest) && inside(rest) : data?.path;
  return (
    <Dialog title={title} onClose={onClose}>
      <div className="browser">
        <input
          aria-label="Path"
          className="mono"
          spellCheck={false}
          autoCapitalize="none"
          value={typed}
          onChange={(event) => setTyped(event.target.value)}
          onKeyDown={(event) => options.handleKey(event)}
          {...options.field}
        />
        <div className="folders">{options.list || <Trouble error={error} />}</div>
        <div className="buttons">
          <button
            type="button"
            className="button primary"
            disabled={!choice}
            onClick={() => {
              onClose();
              if (choice) onChoose(choice);
            }}
          >
            {choice ? `Choose ${baseName(choice)}` : "Choose"}
          </button>
        </div>
      </div>
    </Dialog>
  );
}
