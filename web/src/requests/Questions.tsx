import { useId } from "react";
import type { Schemas } from "../api/types";
import { useButtonShortcut } from "../gestures/useButtonShortcut";
import { useTyped } from "../thread/typed";
import { answerKey } from "../thread/typedKeys";
import { Keys } from "../ui/Keys";
import { SHORTCUTS } from "../ui/shortcuts";
import { Asked } from "./Asked";
import type { FormProps } from "./form";

interface Reply {
  picked: string[];
  written: string;
}

const NO_REPLY: Reply = { picked: [], written: "" };

/** Where only one answer is taken, a choice sets the written one aside. It stays in its field, to go back to. */
function isSetAside({ multiple }: Schemas["Question"], { picked }: Reply): boolean {
  return !multiple && picked.length > 0;
}

function answerTo(question: Schemas["Question"], reply: Reply): string {
  const written = isSetAside(question, reply) ? "" : reply.written.trim();
  return [...reply.picked, written].filter(Boolean).join(", ");
}

function writtenIn(replies: Reply[]): string {
  const texts = replies.map(({ written }) => written.trim());
  return texts.filter(Boolean).join("\n");
}

export function Questions({ thread, request, isAnswered, onAnswer }: FormProps) {
  const { questions } = request;
  const blank = questions.map(() => NO_REPLY);
  const [replies, setReplies] = useTyped(thread, answerKey(request), blank, writtenIn);
  const texts = questions.map((question, index) => answerTo(question, replies[index] ?? NO_REPLY));
  const isComplete = texts.every(Boolean);
  const answerButton = useButtonShortcut(SHORTCUTS.allow);
  const declineButton = useButtonShortcut(SHORTCUTS.deny);
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        if (isComplete && !isAnswered) onAnswer({ type: "reply", texts });
      }}
    >
      <Asked>
        {questions.map((question, index) => (
          <Question
            key={question.text}
            question={question}
            reply={replies[index] ?? NO_REPLY}
            isAnswered={isAnswered}
            onChange={(changed) => setReplies(replies.with(index, changed))}
          />
        ))}
      </Asked>
      <fieldset className="buttons" disabled={isAnswered}>
        <button
          ref={declineButton}
          type="button"
          className="button"
          onClick={() => onAnswer({ type: "deny" })}
        >
          Decline <Keys shortcut={SHORTCUTS.deny} />
        </button>
        <button ref={answerButton} type="submit" className="button primary" disabled={!isComplete}>
          Answer <Keys shortcut={SHORTCUTS.allow} />
        </button>
      </fieldset>
    </form>
  );
}

interface QuestionProps {
  question: Schemas["Question"];
  reply: Reply;
  isAnswered: boolean;
  onChange(reply: Reply): void;
}

function Question({ question, reply, isAnswered, onChange }: QuestionProps) {
  const { text, choices, multiple } = question;
  const { picked, written } = reply;
  const name = useId();
  const pick = (label: string, isOn: boolean) => {
    const others = multiple ? picked.filter((other) => other !== label) : [];
    onChange({ picked: isOn ? [...others, label] : others, written });
  };
  return (
    <fieldset className="question" disabled={isAnswered}>
      <legend>{text}</legend>
      {choices.map(({ label, description }) => (
        <label key={label}>
          <input
            type={multiple ? "checkbox" : "radio"}
            name={name}
            checked={picked.includes(label)}
            onChange={(event) => pick(label, event.target.checked)}
          />
          <span>
            {label} <span className="muted">{description}</span>
          </span>
        </label>
      ))}
      <input
        aria-label={`Your own answer to: ${text}`}
        placeholder={choices.length > 0 ? "Something else…" : "Your answer…"}
        className={isSetAside(question, reply) ? "set-aside" : undefined}
        value={written}
        onChange={(event) => onChange({ picked: multiple ? picked : [], written: event.target.value })}
      />
    </fieldset>
  );
}
