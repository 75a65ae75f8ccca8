import { CornerLeftUp, Folder, FolderSearch } from "lucide-react";
import { useState } from "react";
import useSWR from "swr";
import { api, reply } from "../api/client";
import { useShortPath } from "../connection/host";
import { Dialog } from "../ui/Dialog";
import { baseName } from "../ui/format";
import { type Action, Picker } from "../ui/Menu";
import { Trouble } from "../ui/Trouble";
import { useOptions } from "../ui/useOptions";

const MOST_RECENT = 8;
const MOST_FOLDERS = 200;

interface Props {
  dir?: string;
  recent: string[];
  onChange(dir: string): void;
}

export function DirPicker({ dir, recent, onChange }: Props) {
  const short = useShortPath();
  const [isBrowsing, setBrowsing] = useState(false);
  const browse = () => setBrowsing(true);
  const actions = recent.slice(0, MOST_RECENT).map((path) => ({
    label: baseName(path),
    detail: short(path),
    icon: Folder,
    chosen: path === dir,
    run: () => onChange(path),
  }));
  return (
    <>
      {dir ? (
        <Picker
          name="Folder"
          icon={Folder}
          value={short(dir)}
          actions={[...actions, { label: "Browse…", icon: FolderSearch, run: browse }]}
        />
      ) : (
        <button type="button" className="button" onClick={browse}>
          <FolderSearch /> Choose a folder
        </button>
      )}
      {isBrowsing && (
        <Dialog title="Choose a folder on the host" onClose={() => setBrowsing(false)}>
          <Browser
            initial={dir ? short(dir) : "~"}
            onChoose={(path) => {
              setBrowsing(false);
              onChange(path);
            }}
          />
        </Dialog>
      )}
    </>
  );
}

const slashed = (path: string) => (path.endsWith("/") ? path : `${path}/`);

/** A path to type or to click through: up to its last slash it names a folder, and the rest narrows the list. */
function Browser({ initial, onChoose }: { initial: string; onChoose(path: string): void }) {
  const short = useShortPath();
  const [typed, setTyped] = useState(slashed(initial));
  const split = typed.lastIndexOf("/") + 1;
  const [path, rest] = [typed.slice(0, split) || "~", typed.slice(split)];
  const { data, error } = useSWR(["folders", path], () =>
    reply(api.GET("/api/folders", { params: { query: { path } } })),
  );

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
          onClick={() => choice && onChoose(choice)}
        >
          {choice ? `Choose ${baseName(choice)}` : "Choose"}
        </button>
      </div>
    </div>
  );
}
