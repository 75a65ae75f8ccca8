import { FileText } from "lucide-react";
import { useEffect, useState } from "react";

/** Formats that hold no script, also when the user opens one in a tab of its own. */
export const isPicture = (mediaType: string) => /^image\/(png|jpeg|gif|webp)$/.test(mediaType);

/** A file's picture, or else its name. */
export function Thumbnail({ name, picture }: { name: string; picture?: Blob }) {
  const [url, setUrl] = useState<string>();
  useEffect(() => {
    if (!picture) return;
    const made = URL.createObjectURL(picture);
    setUrl(made);
    return () => URL.revokeObjectURL(made);
  }, [picture]);
  if (url) return <img className="thumbnail" src={url} alt={name} title={name} />;
  return (
    <span className="thumbnail file">
      <FileText />
      <span className="clip">{name}</span>
    </span>
  );
}
