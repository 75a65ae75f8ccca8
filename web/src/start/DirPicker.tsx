import { Folder, FolderSearch } from "lucide-react";
import { useState } from "react";
import { useShortPath } from "../connection/host";
import { folderOf, LOCAL, useIsCluster } from "../machines/machines";
import { baseName } from "../ui/format";
import { Picker } from "../ui/Menu";
import { FolderDialog } from "./FolderDialog";

const MOST_RECENT = 8;

interface Props {
  dir?: string;
  recent: string[];
  /** The machine that the thread is to run on, whose own folders can be browsed too. */
  machine?: string;
  onChange(dir: string): void;
}

export function DirPicker({ dir, recent, machine = LOCAL, onChange }: Props) {
  const short = useShortPath();
  const [browsedMachine, setBrowsedMachine] = useState<string>();
  const folder = folderOf(dir ?? "~");
  const isCluster = useIsCluster(machine);
  const browsing = [...new Set([LOCAL, isCluster ? LOCAL : machine])].map((name) => ({
    label: name === LOCAL ? "Browse…" : `Browse on ${name}…`,
    icon: FolderSearch,
    run: () => setBrowsedMachine(name),
  }));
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
        <Picker name="Folder" icon={Folder} value={short(dir)} actions={[...actions, ...browsing]} />
      ) : (
        <button type="button" className="button" onClick={() => setBrowsedMachine(LOCAL)}>
          <FolderSearch /> Choose a folder
        </button>
      )}
      {browsedMachine && (
        <FolderDialog
          title={`Choose a folder on ${browsedMachine === LOCAL ? "the host" : browsedMachine}`}
          machine={browsedMachine}
          initial={folder.machine === browsedMachine ? folder.path : "~"}
          onChoose={(path) => onChange(browsedMachine === LOCAL ? path : `${browsedMachine}:${path}`)}
          onClose={() => setBrowsedMachine(undefined)}
        />
      )}
    </>
  );
}
