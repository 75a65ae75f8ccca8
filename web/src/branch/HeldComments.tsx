import useSWR from "swr";
import { api, reply } from "../api/client";
import type { Schemas } from "../api/types";
import { submit, useOutbox } from "../connection/outbox";
import { watched } from "../gestures/arrivals";
import { visible } from "../text/visible";
import { Dialog } from "../ui/Dialog";
import { Trouble } from "../ui/Trouble";
import { webAddress } from "./pullRequest";

type HeldComment = Schemas["HeldCommentView"];

async function loadWholeComments(id: string): Promise<HeldComment[]> {
  const params = { path: { id }, query: { whole: true, folded: true, limit: 1 } };
  const { pull_request } = await reply(api.GET("/api/threads/{id}", { params }));
  return pull_request?.held_comments ?? [];
}

interface Props {
  thread: string;
  /** From the thread's summary, which has only the start of a long one. */
  held: HeldComment[];
  onClose(): void;
}

/** A stranger wrote these, so one can be sent only once all of it shows, hidden characters included. */
export function HeldComments({ thread, held, onClose }: Props) {
  const clippedIds = held.filter(({ clipped }) => clipped).map(({ id }) => id);
  const key = clippedIds.length > 0 ? ["held comments", thread, clippedIds] : null;
  const { data: whole, error } = useSWR(key, () => loadWholeComments(thread), { keepPreviousData: true });
  const comments = held.map((comment) => whole?.find(({ id }) => id === comment.id) ?? comment);
  return (
    <Dialog title="Held comments" onClose={onClose}>
      <p className="muted">Their authors have no write access. The agent gets one only if you send it.</p>
      <ul className="held-comments" aria-label="Held comments" ref={watched}>
        {comments.map((comment) => (
          <Comment key={comment.id} thread={thread} comment={comment} />
        ))}
      </ul>
      <Trouble error={error} />
    </Dialog>
  );
}

function Comment({ thread, comment }: { thread: string; comment: HeldComment }) {
  const { id, author, place, text, clipped, url } = comment;
  const isOnItsWay = useOutbox((calls) =>
    calls.some(({ call }) => call.type === "sendComment" && call.thread === thread && call.comment === id),
  );
  return (
    <li className="card">
      <a href={webAddress(url)} target="_blank" rel="noreferrer">
        {visible(place ? `${author} on ${place}` : author)}
      </a>
      <p>{visible(text)}</p>
      <button
        type="button"
        className="button"
        disabled={clipped || isOnItsWay}
        onClick={() => submit({ type: "sendComment", thread, comment: id })}
      >
        {clipped ? "Loading the rest…" : "Send to the agent"}
      </button>
    </li>
  );
}
