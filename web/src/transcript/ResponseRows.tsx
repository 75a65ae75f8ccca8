import { CircleAlert, CirclePause, Ellipsis, FileDiff, Hand, Unplug } from "lucide-react";
import { useStore } from "zustand";
import type { Thread } from "../api/types";
import { showChanges } from "../changes/span";
import { Plain } from "../text/Plain";
import { END, type Loaded } from "../thread/page";
import { usageLabel } from "../thread/Usage";
import { Clock } from "../ui/Clock";
import { time } from "../ui/format";
import { IconButton } from "../ui/IconButton";
import { useOpenThread } from "./context";
import { Disclosure, type Opening } from "./Disclosure";
import { ResponseMenu } from "./ResponseMenu";

export function Fold({ response, ...opening }: Opening & { response: Loaded }) {
  return (
    <div className="fold">
      <Disclosure {...opening}>{response.label}</Disclosure>
      <ResponseMenu response={response} />
      <IconButton
        icon={FileDiff}
        label="Show what this response changed"
        onClick={() => showChanges({ of: "response", response: response.id })}
      />
      {opening.isOpen && (
        <small className="clip">
          {[time(response.began_at), usageLabel(response.usage)].filter(Boolean).join(" · ")}
        </small>
      )}
    </div>
  );
}

export function Working({ response }: { response: Loaded }) {
  const { shown } = useOpenThread();
  const state = useStore(shown, ({ page }) => page?.thread.state);
  const activity = useStore(shown, ({ page }) => page?.thread.activity);
  return (
    <div className={`line status ${state}`}>
      <WorkIcon state={state} />
      <span className="clip">
        {state === "waiting" ? "Waiting for you" : state === "paused" ? "Paused" : (activity ?? "Working")}
      </span>
      <Clock ms={response.worked_ms} tickingFrom={response.ticking_from} />
      <ResponseMenu response={response} />
    </div>
  );
}

function WorkIcon({ state }: { state?: Thread["state"] }) {
  if (state === "waiting") return <Hand />;
  if (state === "paused") return <CirclePause />;
  if (state === "unreachable") return <Unplug />;
  return <span className="spinner" />;
}

export function Failure({ text }: { text: string }) {
  return (
    <div className="notice error">
      <CircleAlert />
      <Plain text={text} />
    </div>
  );
}

export function Earlier({ response }: { response: Loaded }) {
  const open = useOpenThread();
  return (
    <button type="button" className="line" data-repeatable onClick={() => open.loadEarlier(response.id)}>
      <Ellipsis /> {response.wholeFrom === END ? "Loading" : "Show earlier work"}
    </button>
  );
}
