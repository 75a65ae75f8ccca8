import useSWRImmutable from "swr/immutable";
import { api, reply } from "../api/client";
import type { Attachment } from "../api/types";
import { Plain } from "../text/Plain";
import { download } from "../ui/download";
import { isPicture, Thumbnail } from "../ui/Thumbnail";
import { complain } from "../ui/Toasts";
import { useOpenThread } from "./context";

interface Props {
  text: string;
  attachments: Attachment[];
  caption?: string;
}

/** A message of the user's. */
export function Prompt({ text, attachments, caption }: Props) {
  return (
    <div className="prompt">
      {attachments.length > 0 && (
        <div className="attachments">
          {attachments.map((attachment) => (
            <Attached key={attachment.id + attachment.name} {...attachment} />
          ))}
        </div>
      )}
      {text && <Plain className="bubble" text={text} />}
      {caption && <small>{caption}</small>}
    </div>
  );
}

function Attached({ id, name, media_type }: Attachment) {
  const path = { id: useOpenThread().thread, attachment: id, name };
  const load = async () => {
    const call = api.GET("/api/threads/{id}/attachments/{attachment}/{name}", {
      params: { path },
      parseAs: "blob",
    });
    return new Blob([await reply(call)], { type: media_type });
  };
  const { data: picture } = useSWRImmutable(isPicture(media_type) ? ["attachment", id] : null, load);
  const save = () => load().then((content) => download(name, content), complain);
  return (
    <button type="button" aria-label={`Download ${name}`} onClick={save}>
      <Thumbnail name={name} picture={picture} />
    </button>
  );
}
