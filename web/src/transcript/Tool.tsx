import { FileText, Globe, Layers, Pencil, Search, SquareTerminal, Wrench } from "lucide-react";
import { useWhole } from "../api/queries";
import type { ItemOf } from "../api/types";
import { Diff } from "../text/Diff";
import { Output } from "../text/Output";
import { Stat } from "../text/Stat";
import { capitalized, count } from "../ui/format";
import { Trouble } from "../ui/Trouble";
import { useOpenThread } from "./context";
import { Disclosure, type Opening } from "./Disclosure";

type ToolItem = ItemOf<"tool">;

const ACTIONS = {
  run: { icon: SquareTerminal, summary: (calls: number) => `ran ${count(calls, "command")}` },
  read: { icon: FileText, summary: (calls: number) => `read ${count(calls, "file")}` },
  edit: { icon: Pencil, summary: (calls: number) => `made ${count(calls, "edit")}` },
  search: { icon: Search, summary: (calls: number) => `made ${count(calls, "search", "searches")}` },
  fetch: { icon: Globe, summary: (calls: number) => `fetched ${count(calls, "page")}` },
  other: { icon: Wrench, summary: (calls: number) => `used ${count(calls, "tool")}` },
};

export function Tool({ tool, ...opening }: Opening & { tool: ToolItem }) {
  const { action, title, state, diff } = tool;
  const Icon = ACTIONS[action].icon;
  return (
    <>
      <Disclosure {...opening} className="tool" isEmpty={!tool.input && !tool.output}>
        {state === "running" ? <span className="spinner" role="img" aria-label="running" /> : <Icon />}
        <span className={action === "run" ? "clip mono" : "clip"}>{title}</span>
        {diff && <Stat {...diff} />}
        {state !== "completed" && state !== "running" && <span className={`tag ${state}`}>{state}</span>}
      </Disclosure>
      {opening.isOpen && <Body tool={tool} />}
    </>
  );
}

function Body({ tool }: { tool: ToolItem }) {
  const { whole, error } = useWhole(useOpenThread().thread, tool);
  const { input, output, title, diff, clipped } = whole;
  return (
    <div className="detail">
      {diff ? (
        <Diff text={output} path={title} />
      ) : (
        <>
          {input && (input !== title || !output) && <Output text={input} />}
          {output && <Output text={output} />}
        </>
      )}
      {clipped && !error && <small>Loading the rest</small>}
      <Trouble error={error} />
    </div>
  );
}

export function Group({ tools, ...opening }: Opening & { tools: ToolItem[] }) {
  const parts = Array.from(
    Map.groupBy(tools, ({ action }) => action),
    ([action, calls]) => ACTIONS[action].summary(calls.length),
  );
  const failed = tools.filter(({ state }) => state === "failed").length;
  return (
    <Disclosure {...opening}>
      <Layers /> <span className="clip">{capitalized(parts.join(", "))}</span>
      {failed > 0 && <span className="tag failed">{failed} failed</span>}
    </Disclosure>
  );
}
