import { Brain, CornerDownLeft, Info, RotateCw, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { useWhole } from "../api/queries";
import type { Item, ItemOf } from "../api/types";
import { ForgeMessage } from "../branch/ForgeMessage";
import { Markdown } from "../text/Markdown";
import { Output } from "../text/Output";
import { Plain } from "../text/Plain";
import { CopyButton } from "../ui/CopyButton";
import { time } from "../ui/format";
import { useOpenThread } from "./context";
import { Disclosure, type Opening } from "./Disclosure";
import { Prompt } from "./Prompt";
import { Failure } from "./ResponseRows";
import { SettledRequest } from "./SettledRequest";
import { Todos } from "./Todos";
import { Tool } from "./Tool";

export function ItemView({
  item,
  isAnswer,
  id,
  isOpen,
}: Opening & { item: Item; isAnswer: boolean }): ReactNode {
  const opening = { id, isOpen };
  switch (item.kind) {
    case "message":
      return (
        <div className={isAnswer ? "message answer" : "message"}>
          <Markdown text={item.text} isUnfinished={item.state !== "completed"} />
          {item.state === "interrupted" && <small className="cut-off">Cut off here</small>}
          {isAnswer && <CopyButton text={item.text} what="answer" />}
        </div>
      );
    case "reasoning":
      return <Reasoning item={item} {...opening} />;
    case "steer":
      if (item.message.sender === "forge") return <ForgeMessage text={item.message.text} />;
      return <Prompt {...item.message} caption="Steered the turn" />;
    case "tool":
      return <Tool tool={item} {...opening} />;
    case "request":
      return <SettledRequest request={item.request} {...opening} />;
    case "todos":
      return <Todos todos={item.todos} />;
    case "restart":
      return (
        <div role="note">
          <Disclosure {...opening} className="restart" isEmpty={!item.detail}>
            <RotateCw /> <span>{item.text}</span> <small>{time(item.at)}</small>
          </Disclosure>
          {isOpen && item.detail && <Output className="detail" text={item.detail} />}
        </div>
      );
    case "compaction":
      return <p className="divider">{item.text}</p>;
    case "notice":
      if (item.level === "error") return <Failure text={item.text} />;
      return (
        <div className={`notice ${item.level}`}>
          {item.level === "warning" ? <TriangleAlert /> : <Info />}
          <Plain text={item.text} />
        </div>
      );
    case "report":
      return (
        <>
          <Disclosure {...opening} isEmpty={!item.text}>
            <CornerDownLeft /> <span className="clip">Result from {item.name}</span>{" "}
            <small>{item.state}</small>
          </Disclosure>
          {isOpen && <Report item={item} />}
        </>
      );
    case "roster":
      // It is laid out as rows of its own.
      return null;
  }
}

function Reasoning({ item, ...opening }: Opening & { item: ItemOf<"reasoning"> }) {
  const isStreaming = item.state === "streaming";
  return (
    <>
      <Disclosure {...opening} isEmpty={!item.text}>
        <Brain /> {isStreaming ? "Thinking" : "Thought"}
        {!opening.isOpen && (
          <span className="clip aside">{item.text.slice(0, 160).replaceAll("**", "")}</span>
        )}
      </Disclosure>
      {opening.isOpen && (
        <div className="detail muted">
          <Markdown text={item.text} isUnfinished={item.state !== "completed"} />
        </div>
      )}
    </>
  );
}

function Report({ item }: { item: ItemOf<"report"> }) {
  const { whole } = useWhole(useOpenThread().thread, item);
  return (
    <div className="detail">
      <Markdown text={whole.text} />
    </div>
  );
}
