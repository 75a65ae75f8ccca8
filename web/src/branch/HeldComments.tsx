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

interface Props {
  thread: string;
  /** Their ids. */
  held: number[];
  onClose(): void;
}

/** A stranger wrote these, so each shows whole, hidden characters included. */
export function HeldComments({ thread, held, onClose }: Props) {
  const params = { path: { id: thread } };
  const load = () => reply(api.GET("/api/threads/{id}/pull-request/comments", { params }));
  const { data: comments = [], error } = useSWR(["held comments", thread, held], load, {
    keepPreviousData: true,
  });
  return (
    <Dialog title="Held comments" onClose={onClose}>
      <p className="muted">
        Their authors are not known to have write access. The agent gets one only if you send it.
      </p>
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
  const { id, author, place, text, url } = comment;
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
        disabled={isOnItsWay}
        onClick={() => submit({ type: "sendComment", thread, comment: id })}
      >
        Send to the agent
      </button>
    </li>
  );
}
