import { Folder, FolderSearch } from "lucide-react";
import { useState } from "react";
import { useShortPath } from "../connection/host";
import { baseName } from "../ui/format";
import { Picker } from "../ui/Menu";
import { FolderDialog } from "./FolderDialog";

const MOST_RECENT = 8;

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
        <FolderDialog
          title="Choose a folder on the host"
          initial={dir ?? "~"}
          onChoose={onChange}
          onClose={() => setBrowsing(false)}
        />
      )}
    </>
  );
}
