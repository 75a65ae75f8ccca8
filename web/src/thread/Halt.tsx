import { CircleAlert, CirclePause } from "lucide-react";
import { Refusal } from "../api/client";
import { useFolder } from "../api/queries";
import type { Schemas, Thread } from "../api/types";
import { useNow } from "../connection/clock";
import { machineOf, useIsCluster } from "../machines/machines";
import { useList } from "../threads/list";
import { duration, moment } from "../ui/format";
import { Worded } from "../ui/Worded";
import { relocate, resume, stop } from "./actions";
import { HandOver } from "./HandOver";
import { canContinue } from "./work";

/** These reasons have a title, since their own text may not say what kind of pause it is, or that it is a choice. */
const TITLES: Partial<Record<Schemas["PauseReason"], string>> = {
  usage_limit: "Paused by a usage limit",
  outage: "Paused while the model is out of reach",
  internal_error: "Paused by a fault in abide",
  other_provider: "Send this conversation to another provider?",
  too_many_rounds: "Paused before another round of feedback",
  not_pushed: "Paused before a push",
  limit: "Paused at a limit that you set",
};

/** These pauses are about the pull request or a limit, so another agent would change nothing. */
const REASONS_OF_NO_AGENT: (Schemas["PauseReason"] | undefined)[] = [
  "too_many_rounds",
  "not_pushed",
  "limit",
];

/** Why a paused or failed thread does not go on, and the ways to make it. */
export function Halt({ thread }: { thread: Thread }) {
  // The card asks the thread's machine for its agents, which just opening a thread should not do.
  return canContinue(thread) ? <HaltCard thread={thread} /> : null;
}

function HaltCard({ thread }: { thread: Thread }) {
  const { id, pause } = thread;
  const halted = useHaltedThread(thread);
  const isInPod = useIsCluster(machineOf(thread));
  const { error } = useFolder(
    pause?.reason === "cannot_start" && !isInPod ? thread.dir : undefined,
    thread.machine,
  );
  const isLost = error instanceof Refusal && error.problem.code !== "unreachable";
  const offersHandOver = !isLost && !REASONS_OF_NO_AGENT.includes(pause?.reason);
  return (
    // Continue agrees to what the reason says, so each reason gets new buttons, which the gesture guard holds back.
    <section
      key={pause?.reason}
      className={`halt card ${pause ? "paused" : "failed"}`}
      aria-label={pause ? "Paused" : "Failed"}
    >
      {pause ? <CirclePause /> : <CircleAlert />}
      <div className="grow">
        <b>{pause ? (TITLES[pause.reason] ?? "Paused") : "The turn failed"}</b>
        <p>{pause ? <Worded text={pause.text} /> : "Continue picks it up where it ended."}</p>
        {pause && <Countdown pause={pause} />}
      </div>
      <div className="buttons">
        {pause && (
          <button type="button" className="button" onClick={() => stop(id)}>
            Stop
          </button>
        )}
        {isLost && (
          <button type="button" className="button" onClick={() => relocate(thread)}>
            Find the folder…
          </button>
        )}
        {halted && offersHandOver && <HandOver key={halted.id} thread={halted} isChild={halted.id !== id} />}
        <button type="button" className="button primary" onClick={() => resume(id)}>
          Continue
        </button>
      </div>
    </section>
  );
}

/** The thread whose own pause or failure this one shows: itself, or a delegated subagent at any depth. */
function useHaltedThread(thread: Thread): Thread | undefined {
  return useList(({ threads }) => {
    let halted: Thread | undefined = thread;
    while (halted?.pause?.child) halted = threads[halted.pause.child];
    return halted;
  });
}

function Countdown({ pause: { continues_at, resets_at } }: { pause: Schemas["PauseView"] }) {
  const now = useNow();
  if (continues_at) return <p className="clock">Continues by itself in {duration(continues_at - now)}.</p>;
  if (!resets_at) return null;
  return (
    <p className="clock">
      {resets_at > now ? `The limit resets in ${duration(resets_at - now)}, ` : "The limit was reset "}
      {moment(resets_at)}.
    </p>
  );
}
