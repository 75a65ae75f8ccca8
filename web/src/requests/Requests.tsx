import { ChevronRight, Hand, TriangleAlert } from "lucide-react";
import { useRef, useState } from "react";
import type { Request, Schemas, Thread } from "../api/types";
import { submit, useOutbox } from "../connection/outbox";
import { visible } from "../text/visible";
import { Approval } from "./Approval";
import { Detail } from "./Detail";
import { Questions } from "./Questions";
import "./requests.css";

const KINDS = { approval: "needs your approval", question: "has a question", plan: "has a plan" };

/** A short command is in its title too, and once is enough. */
function headingOf({ title, detail }: Request): string {
  return title === `Run ${detail}` ? "Run" : title;
}

/** The thread's open requests, one at a time. */
export function Requests({ thread }: { thread: Thread }) {
  const [chosen, choose] = useState<string>();
  const card = useRef<HTMLElement>(null);
  const answered = useOutbox().map(({ call }) => call.type === "answer" && call.request);
  const { requests } = thread;
  const request = requests.find(({ id }) => id === chosen) ?? requests[0];
  if (!request) return null;

  const position = requests.indexOf(request) + 1;
  const isAnswered = answered.includes(request.id);
  const onAnswer = (answer: Schemas["Answer"]) => {
    // Its keys work from anywhere, but must not answer what the changes cover.
    const isInView = card.current?.checkVisibility({ visibilityProperty: true });
    if (isInView && !isAnswered) submit({ type: "answer", thread: thread.id, request: request.id, answer });
  };
  return (
    <section key={request.id} ref={card} className="request card" aria-label="Request">
      <header>
        <Hand />
        <span className="grow clip" role="alert">
          {request.asker ?? thread.agent} {KINDS[request.kind]}
        </span>
        {requests.length > 1 && (
          <button type="button" className="picker" onClick={() => choose(requests[position]?.id)}>
            {position} of {requests.length} <ChevronRight />
          </button>
        )}
      </header>
      {request.kind !== "question" && (
        <div className="asked">
          {request.kind === "approval" && <h2>{visible(headingOf(request))}</h2>}
          <Detail request={request} />
        </div>
      )}
      {request.may_have_run && (
        <p className="warning-text">
          <TriangleAlert /> You allowed this before a restart, and it may already have run.
        </p>
      )}
      <fieldset disabled={isAnswered}>
        {request.kind === "question" ? (
          <Questions questions={request.questions} onAnswer={onAnswer} />
        ) : (
          <Approval request={request} onAnswer={onAnswer} />
        )}
      </fieldset>
    </section>
  );
}
