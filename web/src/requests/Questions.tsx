import { useId, useState } from "react";
import type { Schemas } from "../api/types";
import { Keys } from "../ui/Keys";
import { SHORTCUTS, useShortcut } from "../ui/shortcuts";

interface Props {
  questions: Schemas["Question"][];
  onAnswer(answer: Schemas["Answer"]): void;
}

interface Reply {
  picked: string[];
  written: string;
}

export function Questions({ questions, onAnswer }: Props) {
  const [replies, setReplies] = useState<Reply[]>(questions.map(() => ({ picked: [], written: "" })));
  const texts = replies.map(({ picked, written }) => [...picked, written.trim()].filter(Boolean).join(", "));
  const reply = texts.every(Boolean) ? () => onAnswer({ type: "reply", texts }) : undefined;
  const skip = () => onAnswer({ type: "deny" });
  useShortcut(SHORTCUTS.allow, reply);
  useShortcut(SHORTCUTS.deny, skip);
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        reply?.();
      }}
    >
      <div className="asked">
        {questions.map((question, index) => (
          <Question
            key={question.text}
            question={question}
            reply={replies[index] as Reply}
            onChange={(changed) => setReplies(replies.with(index, changed))}
          />
        ))}
      </div>
      <div className="buttons">
        <button type="button" className="button" onClick={skip}>
          Decline <Keys shortcut={SHORTCUTS.deny} />
        </button>
        <button type="submit" className="button primary" disabled={!reply}>
          Answer <Keys shortcut={SHORTCUTS.allow} />
        </button>
      </div>
    </form>
  );
}

interface QuestionProps {
  question: Schemas["Question"];
  reply: Reply;
  onChange(reply: Reply): void;
}

function Question({
  question: { text, choices, multiple },
  reply: { picked, written },
  onChange,
}: QuestionProps) {
  const name = useId();
  const pick = (label: string, isOn: boolean) => {
    const others = picked.filter((other) => other !== label);
    onChange(
      multiple ? { picked: isOn ? [...others, label] : others, written } : { picked: [label], written: "" },
    );
  };
  return (
    <fieldset className="question">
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
        value={written}
        onChange={(event) => onChange({ picked: multiple ? picked : [], written: event.target.value })}
      />
    </fieldset>
  );
}
