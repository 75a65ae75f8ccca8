import { Bot, GitBranch, TriangleAlert } from "lucide-react";
import { Link } from "wouter";
import type { Thread } from "../api/types";
import { Screen } from "../app/Screen";
import { BranchFields } from "../branch/BranchFields";
import { Composer } from "../composer/Composer";
import type { Draft } from "../composer/draft";
import { Settings } from "../composer/Settings";
import { HeldCalls } from "../connection/HeldCalls";
import { ImportOffer } from "../import/ImportOffer";
import { MachinePicker } from "../machines/MachinePicker";
import { LOCAL, machineOf } from "../machines/machines";
import { isBusy } from "../thread/work";
import { useList } from "../threads/list";
import { Picker } from "../ui/Menu";
import { complain } from "../ui/Toasts";
import { Trouble } from "../ui/Trouble";
import { Agents } from "./Agents";
import { choose, useChoices } from "./choices";
import { DirPicker } from "./DirPicker";
import { start } from "./start";
import { useNewThread } from "./useNewThread";
import "./start.css";

export function NewThread() {
  const { threads: known, isLoaded } = useList();
  const threads = Object.values(known).sort((a, b) => b.created_at - a.created_at);
  const recent = [...new Set(threads.filter(({ agent }) => agent !== "demo").map(({ project }) => project))];
  const { shown, folder, agents, agent, error, chooseAgent } = useNewThread(recent[0]);
  const { dir, machine, worktree } = shown;
  const isFolderElsewhere = folder !== undefined && folder.machine !== LOCAL;
  const getsCheckout = machine !== undefined && machine !== LOCAL && !isFolderElsewhere;
  const isInFolder = (thread: Thread) => thread.dir === folder?.path && machineOf(thread) === folder.machine;
  const neighbour =
    !worktree && !getsCheckout && threads.find((thread) => isInFolder(thread) && isBusy(thread));
  const isFirstRun = isLoaded && recent.length === 0;
  const { base, branch } = useChoices();
  const showsBranchFields = worktree && !getsCheckout;

  const send = (draft: Draft) => {
    if (!dir) {
      complain("Choose a folder to work in first.");
      return false;
    }
    // Either of these would give the thread a worktree, so they count only while they show.
    const branchChoices = showsBranchFields ? { base, branch } : {};
    // The defaults are named too, since the configuration may have changed since they were shown.
    return start(draft, { ...shown, ...branchChoices, dir });
  };
  return (
    <Screen title="New thread">
      <div className="page start">
        <h2>{isFirstRun ? "Welcome to abide" : "What shall we work on?"}</h2>
        {isFirstRun && (
          <p className="lead">Start an agent and walk away. Whatever restarts, its work goes on.</p>
        )}
        <div className="where">
          <DirPicker dir={dir} recent={recent} machine={machine} onChange={(dir) => choose({ dir })} />
          <MachinePicker
            machine={machine}
            isFixed={isFolderElsewhere}
            onChange={(machine) => choose({ machine })}
          />
          <Picker
            name="Agent"
            icon={Bot}
            value={shown.agent}
            actions={agents.map((offered) => ({
              label: offered.name,
              detail: offered.installed ? undefined : "Not installed",
              disabled: !offered.installed,
              chosen: offered.name === shown.agent,
              run: () => chooseAgent(offered),
            }))}
          />
          {getsCheckout ? (
            <small>In a checkout of your last commit</small>
          ) : (
            <button
              type="button"
              className="button"
              aria-pressed={worktree}
              title="Work in a git worktree and on a branch of its own"
              onClick={() => choose({ worktree: !worktree })}
            >
              <GitBranch /> Worktree
            </button>
          )}
        </div>
        {showsBranchFields && <BranchFields />}
        <Composer
          place="new"
          folder={folder}
          commands={agent?.catalog.commands}
          placeholder="Describe a task. Type @ for files, or / for commands."
          onSend={send}
        >
          <Settings
            agent={agent}
            models={agent?.catalog.models}
            chosen={shown}
            onChange={(changes) => choose({ agent: shown.agent, ...changes })}
          />
        </Composer>
        <HeldCalls place="new" />
        <Trouble error={error} />
        {neighbour && (
          <p className="warning-text">
            <TriangleAlert />
            <span>
              <Link href={`/t/${neighbour.id}`}>{neighbour.title}</Link> is at work in this folder. Two agents
              there can undo each other's edits, unless this one has a worktree.
            </span>
          </p>
        )}
        {isFirstRun && <ImportOffer />}
        {isFirstRun && <Agents dir={dir} />}
      </div>
    </Screen>
  );
}
