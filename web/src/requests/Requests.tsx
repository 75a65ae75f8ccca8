import { ChevronRight, Hand, TriangleAlert } from "lucide-react";
import { useState } from "react";
import type { Request, Schemas, Thread } from "../api/types";
import { submit, useOutbox } from "../connection/outbox";
import { visible } from "../text/visible";
import { answerKey } from "../thread/typedKeys";
import { Approval } from "./Approval";
import { Asked } from "./Asked";
import { Detail } from "./Detail";
import { Questions } from "./Questions";
import { Trust } from "./Trust";
import "./requests.css";

const KINDS = {
  approval: { says: "needs your approval", Form: Approval },
  question: { says: "has a question", Form: Questions },
  plan: { says: "has a plan", Form: Approval },
  trust: { says: "waits to start", Form: Trust },
};

/** A short command is in its title too, and once is enough. */
function headingOf({ title, detail }: Request): string {
  return title === `Run ${detail}` ? "Run" : title;
}

/** The thread's open requests, one at a time. */
export function Requests({ thread }: { thread: Thread }) {
  const [shownId, show] = useState<string>();
  const answered = useOutbox().map(({ call }) => call.type === "answer" && call.request);
  const { requests } = thread;
  const request = requests.find(({ id }) => id === shownId) ?? requests[0];
  if (!request) return null;
  // The one that is shown stays until it is settled, also if another is put ahead of it.
  if (request.id !== shownId) show(request.id);

  const position = requests.indexOf(request) + 1;
  const typedKey = answerKey(request);
  const onAnswer = (answer: Schemas["Answer"]) => {
    submit({ type: "answer", thread: thread.id, request: request.id, answer, typedKey });
  };
  const { says, Form } = KINDS[request.kind];
  const reason = request.reason && <p className="muted">Why it asks: {visible(request.reason)}</p>;
  return (
    // The key gives each request buttons of its own, which the gesture guard then knows to be new.
    <section key={request.id} className="request card" aria-label="Request">
      <header>
        <Hand />
        <span className="grow clip" role="alert">
          {request.asker ?? thread.agent} {says}
        </span>
        {requests.length > 1 && (
          <button
            type="button"
            className="picker"
            data-repeatable
            onClick={() => show(requests[position]?.id)}
          >
            {position} of {requests.length} <ChevronRight />
          </button>
        )}
      </header>
      {request.kind !== "question" && (
        <Asked>
          {request.kind !== "plan" && <h2>{visible(headingOf(request))}</h2>}
          <Detail request={request} />
          {reason}
        </Asked>
      )}
      {request.kind === "question" && reason}
      {request.may_have_run && (
        <p className="warning-text">
          <TriangleAlert /> You allowed this before a restart, and it may already have run.
        </p>
      )}
      <Form
        thread={thread.id}
        request={request}
        isAnswered={answered.includes(request.id)}
        onAnswer={onAnswer}
      />
    </section>
  );
}
