import type { Response } from "../api/types";

const QUOTED = 300;

/** Shows in a dialog which response it is about. */
export function Quote({ response, hasAnswer }: { response: Response; hasAnswer: boolean }) {
  const message = response.prompt || response.attachments.map(({ name }) => name).join(", ");
  const answer = response.answer ?? response.label;
  return (
    <blockquote className="quote">
      {message && <p>{message.slice(0, QUOTED)}</p>}
      {hasAnswer && answer && <p className="muted">{answer.slice(0, QUOTED)}</p>}
    </blockquote>
  );
}
