import { useLayoutEffect, useState } from "react";
import { useSearchParams } from "wouter";
import { useAgents, useAgentsOnlyOf, useFolder } from "../api/queries";
import type { Agent } from "../api/types";
import { useHasDraft } from "../composer/draft";
import { folderOf, LOCAL } from "../machines/machines";
import { choose, useChoices } from "./choices";

/** What a new thread would start with: the user's choices, and its folder's defaults for the rest. */
export function useNewThread(latestDir: string | undefined) {
  const choices = useChoices();
  const dir = useDir(choices.dir, latestDir);
  const folder = dir ? folderOf(dir) : undefined;
  const usual = useFolder(folder?.machine === LOCAL ? folder.path : undefined).data?.usual_machine;
  const unchosen = usual === LOCAL ? undefined : usual;
  const machine = folder && folder.machine !== LOCAL ? folder.machine : (choices.machine ?? unchosen);
  const { data: agents = [], error } = useAgents(dir, machine);
  const isTheAgent = (agent: Agent) => (choices.agent ? agent.name === choices.agent : agent.default);
  const agent = agents.find(isTheAgent);
  const defaults = useAgentsOnlyOf(dir, machine)?.find(isTheAgent);
  const shown = {
    dir,
    machine,
    agent: choices.agent ?? defaults?.name,
    worktree: choices.worktree ?? false,
    model: choices.model ?? defaults?.default_model,
    mode: choices.mode ?? defaults?.default_mode,
    effort: choices.effort,
  };

  const chooseAgent = (next: Agent) => {
    if (next.name === agent?.name) return choose({ agent: next.name });
    // One agent's models mean nothing to another. A mode that both have stays, since the default may be wider.
    const mode = next.modes.find((mode) => mode === choices.mode);
    choose({ agent: next.name, mode, model: undefined, effort: undefined });
  };
  return { shown, folder, agents, agent, error, chooseAgent };
}

function useDir(chosenDir: string | undefined, latestDir: string | undefined): string | undefined {
  // A link's folder is a choice like any other. It leaves the address, so that Back does not choose it again.
  const [search, setSearch] = useSearchParams();
  const linkedDir = search.get("dir");
  useLayoutEffect(() => {
    if (linkedDir === null) return;
    choose({ dir: linkedDir });
    setSearch({}, { replace: true });
  }, [linkedDir, setSearch]);

  // Fixed once known, so that a thread started elsewhere does not change the folder under the reader.
  const [suggestedDir, setSuggestedDir] = useState<string>();
  if (!suggestedDir && latestDir) setSuggestedDir(latestDir);
  const dir = linkedDir ?? chosenDir ?? suggestedDir;

  // A draft is written for the folder that is shown, so writing one chooses that folder.
  const hasDraft = useHasDraft("new");
  useLayoutEffect(() => {
    if (hasDraft && dir && !chosenDir) choose({ dir });
  }, [hasDraft, dir, chosenDir]);
  return dir;
}
