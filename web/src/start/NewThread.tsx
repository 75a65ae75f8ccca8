import { Bot, GitBranch, TriangleAlert } from "lucide-react";
import { useState } from "react";
import { Link, useSearchParams } from "wouter";
import { useAgents } from "../api/queries";
import { Screen } from "../app/Screen";
import { Composer } from "../composer/Composer";
import type { Draft } from "../composer/draft";
import { type Chosen, Settings } from "../composer/Settings";
import { HeldCalls } from "../connection/HeldCalls";
import { ImportOffer } from "../import/ImportOffer";
import { isBusy } from "../thread/actions";
import { useList } from "../threads/list";
import { Picker } from "../ui/Menu";
import { complain } from "../ui/Toasts";
import { Trouble } from "../ui/Trouble";
import { Agents } from "./Agents";
import { DirPicker } from "./DirPicker";
import { start } from "./start";
import "./start.css";

export function NewThread() {
  const { threads: known, isLoaded } = useList();
  const threads = Object.values(known).sort((a, b) => b.created_at - a.created_at);
  const recent = [...new Set(threads.filter(({ agent }) => agent !== "demo").map(({ project }) => project))];
  const [search, setSearch] = useSearchParams();
  // Fixed once known, so that a thread started elsewhere does not change the folder under the writer.
  const [latest, setLatest] = useState<string>();
  if (!latest && recent[0]) setLatest(recent[0]);
  const dir = search.get("dir") ?? latest;
  const [worktree, setWorktree] = useState(false);
  const neighbour = !worktree && threads.find((thread) => thread.dir === dir && isBusy(thread));

  const { data: agents = [], error } = useAgents(dir);
  const [agentName, setAgentName] = useState<string>();
  const [chosen, setChosen] = useState<Chosen>({});
  const agent = agents.find((agent) => (agentName ? agent.name === agentName : agent.default));
  const isFirstRun = isLoaded && recent.length === 0;

  const send = (draft: Draft) => {
    if (!dir) complain("Choose a folder to work in first.");
    return dir !== undefined && start(draft, { dir, agent: agentName, worktree, ...chosen });
  };
  return (
    <Screen title="New thread">
      <div className="page start">
        <h2>{isFirstRun ? "Welcome to abide" : "What shall we work on?"}</h2>
        {isFirstRun && (
          <p className="lead">Start an agent and walk away. Whatever restarts, its work goes on.</p>
        )}
        <div className="where">
          <DirPicker dir={dir} recent={recent} onChange={(dir) => setSearch({ dir }, { replace: true })} />
          <Picker
            name="Agent"
            icon={Bot}
            value={agent?.name}
            actions={agents.map(({ name, installed }) => ({
              label: name,
              detail: installed ? undefined : "Not installed",
              disabled: !installed,
              chosen: name === agent?.name,
              run() {
                setAgentName(name);
                // One agent's models and modes mean nothing to another.
                setChosen({});
              },
            }))}
          />
          <button
            type="button"
            className="button"
            aria-pressed={worktree}
            title="Work in a git worktree and on a branch of its own"
            onClick={() => setWorktree(!worktree)}
          >
            <GitBranch /> Worktree
          </button>
        </div>
        <Composer
          place="new"
          dir={dir}
          commands={agent?.catalog.commands}
          placeholder="Describe a task. Type @ for files, or / for commands."
          onSend={send}
        >
          <Settings
            agent={agent}
            models={agent?.catalog.models}
            chosen={{ model: agent?.default_model, mode: agent?.default_mode, ...chosen }}
            onChange={(changes) => setChosen({ ...chosen, ...changes })}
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
