// What each step of a branch is called, and what choosing it does. The host says which one is next.

import {
  Archive,
  ArrowUpFromLine,
  Eye,
  EyeOff,
  GitCommitHorizontal,
  GitMerge,
  GitPullRequest,
  RefreshCw,
} from "lucide-react";
import type { Schemas, Thread } from "../api/types";
import { Commit } from "../changes/Commit";
import { loadChanges, showChanges } from "../changes/span";
import { submit } from "../connection/outbox";
import { Agreement } from "../machines/Agreement";
import type { Action } from "../ui/Menu";
import { showDialog } from "../ui/Overlay";
import { complain } from "../ui/Toasts";
import { ConflictDialog } from "./ConflictDialog";
import { callBranch, concernOf, showNotes } from "./calls";
import { MergeDialog } from "./MergeDialog";
import { PullRequestDialog } from "./PullRequestDialog";
import { isOpen } from "./pullRequest";
import type { BranchStatus } from "./status";

type Step = Schemas["BranchStep"];

export function stepsOf(thread: Thread, status: BranchStatus): Record<Step, Action> {
  const { id } = thread;
  return {
    commit: { label: "Commit…", icon: GitCommitHorizontal, run: () => askToCommit(thread).catch(complain) },
    sync: {
      label: "Sync",
      detail: `With ${status.base}`,
      icon: RefreshCw,
      run: () => sync(id).catch(complain),
    },
    open: {
      label: "Pull request…",
      icon: GitPullRequest,
      run: () => showDialog((close) => <PullRequestDialog thread={id} status={status} onClose={close} />),
    },
    push: {
      label: "Push",
      detail: `To ${status.remote}`,
      icon: ArrowUpFromLine,
      run: () => push(id, status),
    },
    merge: {
      label: "Merge…",
      icon: GitMerge,
      run: () => showDialog((close) => <MergeDialog thread={id} status={status} onClose={close} />),
    },
    archive: {
      label: "Archive",
      icon: Archive,
      run: () => submit({ type: "change", thread: id, changes: { archived: true } }),
    },
  };
}

/** The steps that have something to act on, for the thread's menu. That has Archive already. */
export function stepActions(thread: Thread, status: BranchStatus): Action[] {
  const steps = stepsOf(thread, status);
  const actions: Action[] = [];
  if (status.uncommitted) actions.push(steps.commit);
  if (status.base) actions.push(steps.sync);
  if (status.base && status.commits_ahead > 0) {
    // On a forge a push opens a pull request if there is none, so the user sees its text first.
    if (status.has_forge && !isOpen(thread.pull_request)) actions.push(steps.open);
    else if (status.remote) actions.push(steps.push);
    actions.push(steps.merge);
  }
  return actions;
}

export function watchActions({ id, archived, pull_request }: Thread): Action[] {
  if (archived || !pull_request || !isOpen(pull_request)) return [];
  const { watching } = pull_request;
  return [
    {
      label: watching ? "Stop watching the pull request" : "Watch the pull request",
      detail: watching ? undefined : "The agent gets its feedback, and fixes are pushed",
      icon: watching ? EyeOff : Eye,
      run: () => submit({ type: "watch", thread: id, watching: !watching }),
    },
  ];
}

async function askToCommit(thread: Thread) {
  const { files } = await loadChanges(thread.id, { of: "uncommitted" });
  showDialog((close) => (
    <Commit
      thread={thread}
      reviewed={files}
      onOutdated={() => {
        close();
        showChanges({ of: "uncommitted" });
        complain("Nothing was committed, since the files have changed. Your message is kept.");
      }}
      onClose={close}
    />
  ));
}

async function sync(thread: string) {
  const outcome = await callBranch(thread, { type: "sync", body: {} });
  if (outcome.conflicts.length === 0) showNotes(outcome);
  else showDialog((close) => <ConflictDialog thread={thread} files={outcome.conflicts} onClose={close} />);
}

async function push(thread: string, status: BranchStatus, confirmed?: string) {
  try {
    showNotes(await callBranch(thread, { type: "push", body: { shown: status.commit, confirmed } }));
  } catch (error) {
    const concern = concernOf(error);
    if (!concern) return complain(error);
    showDialog((close) => (
      <Agreement
        title="Push this branch?"
        concern={concern}
        onAgree={() => {
          close();
          push(thread, status, concern);
        }}
        onClose={close}
      />
    ));
  }
}
