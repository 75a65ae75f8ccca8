import { TriangleAlert } from "lucide-react";
import { useState } from "react";
import { useStore } from "zustand";
import { Refusal } from "../api/client";
import { useHasDraft } from "../composer/draft";
import { focusComposer } from "../composer/focus";
import { useIsAway } from "../connection/host";
import { submit } from "../connection/outbox";
import { watched } from "../gestures/arrivals";
import type { OpenThread } from "../thread/OpenThread";
import { hasWorkToStop } from "../thread/work";
import { Quote } from "../transcript/Quote";
import { Choice } from "../ui/Choice";
import { Dialog } from "../ui/Dialog";
import { showDialog } from "../ui/Overlay";
import { randomKey } from "../ui/randomKey";
import { Trouble } from "../ui/Trouble";
import { Effects } from "./Effects";
import { type Goal, type Half, targetOf } from "./goal";
import { type Confirmed, rewind } from "./rewind";
import { usePreview } from "./usePreview";
import { CONFIRM_LABELS, explainRefusal, FORCE_LABEL, HALVES, LEADS, TITLES } from "./wording";
import "./rewind.css";

export function askToRewind(open: OpenThread, goal: Goal) {
  showDialog((close) => <RewindDialog open={open} goal={goal} onClose={close} />);
}

const OBSTACLES = {
  overtaken:
    "The thread has been rewound from elsewhere since you chose this. Close this, and look at it again.",
  away: "The host is away. This goes on once it is back.",
  at_work: "The thread is at work, and has to be stopped first. You then see what would change.",
};

const OUTDATED =
  "Nothing was rewound, since something changed after you looked. This is what would happen now.";
const UNANSWERED = "The host did not answer, so this may have been done. Try again: it is never done twice.";

interface Progress {
  /** Set from the user's click until the host answers. The dialog then holds still, though the thread changes. */
  confirmed?: Confirmed;
  isBusy?: boolean;
  error?: unknown;
  /** The version of the preview whose rewind the host refused. */
  refusedVersion?: string;
}

function RewindDialog({ open, goal, onClose }: { open: OpenThread; goal: Goal; onClose(): void }) {
  const id = open.thread;
  const page = useStore(open.shown, ({ page }) => page);
  const isAway = useIsAway();
  const hasDraft = useHasDraft(id);
  const [only, setOnly] = useState<Half>();
  // Leave to go on anyway holds only for the preview that it was given for.
  const [forcedVersion, setForcedVersion] = useState<string>();
  const [progress, setProgress] = useState<Progress>({});
  const { confirmed, isBusy, refusedVersion } = progress;

  const target = page && targetOf(goal, page, only);
  const isAtWork = page !== undefined && hasWorkToStop(page.thread);
  const fresh = usePreview(id, confirmed || isAway || isAtWork ? undefined : target?.asked);
  const isOvertaken = !target || (fresh.preview && fresh.preview.response !== target.response);
  const findObstacle = () => {
    if (confirmed) return undefined;
    if (isOvertaken) return "overtaken";
    if (isAway) return "away";
    return isAtWork ? "at_work" : undefined;
  };
  const obstacle = findObstacle();
  const preview = obstacle ? undefined : (confirmed?.preview ?? fresh.preview);
  const force = preview !== undefined && forcedVersion === preview.version;
  const isReady = preview !== undefined && (force || !preview.refusal) && !isBusy;

  const wasOutdated = preview && refusedVersion && (refusedVersion !== preview.version || !isReady);
  // What the host refused is explained only once the new preview shows whether it was merely out of date.
  const failure = wasOutdated ? OUTDATED : preview && progress.error;

  const confirm = async () => {
    if (!preview) return;
    const asked = { ...target?.asked, force };
    const call = confirmed ?? { key: randomKey(), asked, preview, offersMessage: goal.type === "retry" };
    setProgress({ confirmed: call, isBusy: true });
    try {
      await rewind(id, call);
      open.watchEnd();
      onClose();
      if (call.offersMessage) focusComposer();
    } catch (error) {
      // After a refusal the preview is read again. Without an answer, only the same call is safe to make.
      if (error instanceof Refusal) setProgress({ error, refusedVersion: call.preview.version });
      else setProgress({ confirmed: call, error: UNANSWERED });
    }
  };
  const choose = (half: Half | undefined) => {
    setOnly(half);
    setProgress({});
  };
  const toggleForce = () => {
    setForcedVersion(force ? undefined : preview?.version);
    setProgress({});
  };
  return (
    <Dialog title={TITLES[goal.type]} onClose={onClose}>
      {goal.type !== "undo" && <Quote response={goal.response} hasAnswer={goal.type === "keep"} />}
      <p>
        {LEADS[goal.type]}
        {goal.type === "retry" && hasDraft && " What you have written there stays, below it."}
      </p>
      {goal.type !== "undo" && (
        <Choice
          name="What to rewind"
          options={HALVES}
          value={only}
          disabled={Boolean(confirmed)}
          onChange={choose}
        />
      )}
      {obstacle && (
        <p className="warning-text" role="status">
          <TriangleAlert /> {OBSTACLES[obstacle]}
        </p>
      )}
      {!obstacle && !preview && !fresh.error && (
        <p className="notice" role="status">
          <span className="spinner" /> Working out what would change…
        </p>
      )}
      {preview && <Effects goal={goal} preview={preview} />}
      {preview?.refusal && (
        <>
          <Trouble error={explainRefusal(preview.refusal)} />
          <label className="force">
            <input type="checkbox" checked={force} disabled={Boolean(confirmed)} onChange={toggleForce} />
            {FORCE_LABEL}
          </label>
        </>
      )}
      <Trouble error={fresh.error ?? failure} />
      <div className="buttons">
        <button type="button" className="button" onClick={onClose}>
          {confirmed ? "Close" : "Cancel"}
        </button>
        {fresh.error !== undefined && (
          <button type="button" className="button" onClick={fresh.refresh}>
            Look again
          </button>
        )}
        {/* Each preview gets a button of its own, which the gesture guard holds back until that preview can be seen. */}
        <span ref={watched}>
          {obstacle === "at_work" ? (
            <button
              key="stop"
              type="button"
              className="button"
              onClick={() => submit({ type: "stop", thread: id })}
            >
              Stop the thread
            </button>
          ) : (
            <button
              key={preview?.version}
              type="button"
              className={`button ${force ? "danger" : "primary"}`}
              disabled={!isReady}
              onClick={confirm}
            >
              {isBusy ? "Working…" : confirmed ? "Try again" : CONFIRM_LABELS[goal.type]}
            </button>
          )}
        </span>
      </div>
    </Dialog>
  );
}
