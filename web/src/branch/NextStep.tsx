import type { Thread } from "../api/types";
import { watched } from "../gestures/arrivals";
import { useRunningCall } from "./calls";
import type { BranchStatus } from "./status";
import { stepsOf } from "./steps";
import "./branch.css";

const PROGRESS = { sync: "Syncing…", merge: "Merging…", push: "Pushing…" };

/** The one button for what the thread's branch needs next. */
export function NextStep({ thread, status }: { thread: Thread; status: BranchStatus | undefined }) {
  const runningCall = useRunningCall(thread.id);
  if (runningCall) {
    return (
      <small className="next-step" role="status">
        <span className="spinner" /> {PROGRESS[runningCall]}
      </small>
    );
  }
  if (!status?.next_step) return null;
  const { label, detail, icon: Icon, run } = stepsOf(thread, status)[status.next_step];
  return (
    <span className="next-step" ref={watched}>
      {/* Each step and each commit gets a new button, which the gesture guard holds back until it can be seen. */}
      <button key={label + status.commit} type="button" className="button" title={detail} onClick={run}>
        {Icon && <Icon className="wide-only" />} <span className="clip">{label}</span>
      </button>
    </span>
  );
}
