import {
  Check,
  Clock,
  GitBranch,
  GitMerge,
  GitPullRequest,
  GitPullRequestClosed,
  GitPullRequestDraft,
  TriangleAlert,
  X,
} from "lucide-react";
import type { Thread } from "../api/types";
import { describeState, isOpen, type PullRequest, webAddress } from "./pullRequest";
import "./branch.css";

const STATE_ICONS = {
  open: GitPullRequest,
  draft: GitPullRequestDraft,
  merged: GitMerge,
  closed: GitPullRequestClosed,
};
const CHECK_ICONS = { pending: Clock, passed: Check, failed: X };

const labelOf = (pullRequest: PullRequest) =>
  `Pull request #${pullRequest.number}: ${describeState(pullRequest)}`;

/** The pull request in a thread's header, or else that its branch is merged. */
export function PullRequestTag({ thread }: { thread: Thread }) {
  const { pull_request: pullRequest, merged } = thread;
  const isMergedLocally = merged && pullRequest?.state !== "merged";
  return (
    <>
      {pullRequest && (
        <a
          className="tag pull-request"
          href={webAddress(pullRequest.url)}
          target="_blank"
          rel="noreferrer"
          title={labelOf(pullRequest)}
        >
          <PullRequestMark pullRequest={pullRequest} />
          <span className="wide-only clip">{describeState(pullRequest)}</span>
        </a>
      )}
      {isMergedLocally && <span className="tag">Merged</span>}
    </>
  );
}

/** How far a thread's branch has come, in its row of the sidebar. */
export function BranchMark({ thread }: { thread: Thread }) {
  if (thread.pull_request && (!thread.merged || thread.pull_request.state === "merged")) {
    return <PullRequestMark pullRequest={thread.pull_request} />;
  }
  if (thread.merged) return <GitMerge role="img" aria-label={`${thread.branch} is merged`} />;
  return thread.branch ? <GitBranch role="img" aria-label={`on ${thread.branch}`} /> : null;
}

function PullRequestMark({ pullRequest }: { pullRequest: PullRequest }) {
  const { number, state, checks, conflicts, trouble } = pullRequest;
  const StateIcon = STATE_ICONS[state];
  const CheckIcon = checks && CHECK_ICONS[checks];
  return (
    <span className="pull-request-mark" role="img" aria-label={labelOf(pullRequest)}>
      <StateIcon />#{number}
      {isOpen(pullRequest) && CheckIcon && <CheckIcon className={`checks-${checks}`} />}
      {isOpen(pullRequest) && (conflicts || trouble) && <TriangleAlert className="attention" />}
    </span>
  );
}
