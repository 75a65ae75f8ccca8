import { X } from "lucide-react";
import { useEffect, useRef } from "react";
import { IconButton } from "../ui/IconButton";
import { matches, SHORTCUTS } from "../ui/shortcuts";
import { type Comment, changeComments, keyOf, placeOf } from "./comments";

interface Props {
  thread: string;
  comment: Comment;
  isAdrift: boolean;
  /** Gives the focus back to the diff. */
  onDone(): void;
}

/** What is typed is kept at once, since a row that scrolls away leaves the document. */
export function CommentBox({ thread, comment, isAdrift, onDone }: Props) {
  const field = useRef<HTMLTextAreaElement>(null);
  const isNew = useRef(!comment.text).current;
  const key = keyOf(comment);
  useEffect(() => {
    if (isNew) field.current?.focus();
    // A blank one would take the focus again each time that it scrolled back.
    return () => changeComments(thread, (all) => all.filter((other) => keyOf(other) !== key || other.text));
  }, [isNew, thread, key]);
  const replace = (...by: Comment[]) =>
    changeComments(thread, (all) => all.flatMap((other) => (keyOf(other) === key ? by : other)));
  return (
    <div className="comment card">
      <div className="grow">
        {isAdrift && (
          <small className="clip">
            {placeOf(comment)} <code>{comment.code}</code>
          </small>
        )}
        <textarea
          ref={field}
          rows={2}
          aria-label={`Comment on ${placeOf(comment)}`}
          placeholder="What should change here?"
          value={comment.text}
          onChange={(event) => replace({ ...comment, text: event.target.value })}
          onKeyDown={(event) => {
            // Also so that neither reaches an open request, which one of them would allow.
            if (event.key !== "Escape" && !matches(event.nativeEvent, SHORTCUTS.allow)) return;
            event.preventDefault();
            onDone();
            if (!comment.text.trim()) replace();
          }}
        />
      </div>
      <IconButton icon={X} label="Remove the comment" onClick={() => replace()} />
    </div>
  );
}
