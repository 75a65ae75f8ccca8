import { X } from "lucide-react";
import useSWRImmutable from "swr/immutable";
import { IconButton } from "../ui/IconButton";
import { isPicture, Thumbnail } from "../ui/Thumbnail";
import { detach } from "./draft";
import { contentOf, type DraftFile } from "./files";

export function DraftFiles({ place, files }: { place: string; files: DraftFile[] }) {
  if (files.length === 0) return null;
  return (
    <ul className="attachments" aria-label="Attachments">
      {files.map((file) => (
        <li key={file.key}>
          <Preview file={file} />
          <IconButton icon={X} label={`Remove ${file.name}`} onClick={() => detach(place, file)} />
        </li>
      ))}
    </ul>
  );
}

function Preview({ file }: { file: DraftFile }) {
  const { data } = useSWRImmutable(isPicture(file.type) ? ["file", file.key] : null, () => contentOf(file));
  return <Thumbnail name={file.name} picture={data} />;
}
