import { Cpu, Gauge, Shield } from "lucide-react";
import type { Agent, Schemas } from "../api/types";
import { capitalized } from "../ui/format";
import { type Action, Picker } from "../ui/Menu";
import { promptFor } from "../ui/TextPrompt";
import { effortsOf } from "./efforts";
import { MODES, modeLabel } from "./modes";

export type Chosen = Pick<Schemas["NewMessage"], "model" | "effort" | "mode">;

interface Props {
  agent?: Agent;
  models?: Schemas["ModelListing"][];
  chosen: Chosen;
  /** The mode that the agent is still in, while it cannot take up the chosen one. */
  runningMode?: string | null;
  onChange(changes: Chosen): void;
}

function modeValue(chosen?: string | null, running?: string | null): string | undefined {
  if (!chosen) return undefined;
  return running ? `${modeLabel(running)} → ${modeLabel(chosen)}` : modeLabel(chosen);
}

export function Settings({ agent, models = [], chosen, runningMode, onChange }: Props) {
  const option = (setting: keyof Chosen, name: string, label: string, detail?: string): Action => ({
    label,
    detail,
    chosen: chosen[setting] === name,
    run: () => onChange({ [setting]: name }),
  });
  // An agent takes more names than it lists, and reports a model by its full name though it lists a short one.
  const openEnded = (setting: keyof Chosen, listed: Action[]): Action[] => {
    const name = chosen[setting];
    const unlisted = name && !listed.some(({ chosen }) => chosen) ? [option(setting, name, name)] : [];
    const ask = () =>
      promptFor({ title: `Name the ${setting}`, onDone: (name) => onChange({ [setting]: name }) });
    return [...unlisted, ...listed, { label: "Other…", run: ask }];
  };
  const efforts = effortsOf(chosen.model, models);
  // An effort that was chosen for an earlier model is still in force, so it stays in view.
  const hasEffort = agent?.features.includes("effort") && (efforts.length > 0 || Boolean(chosen.effort));
  return (
    <>
      {agent?.protocol !== "demo" && (
        <Picker
          name="Model"
          icon={Cpu}
          value={chosen.model}
          actions={openEnded(
            "model",
            models.map(({ name, description }) => option("model", name, name, description)),
          )}
        />
      )}
      <Picker
        name="Mode"
        icon={Shield}
        value={modeValue(chosen.mode, runningMode)}
        actions={(agent?.modes ?? []).map((mode) => option("mode", mode, modeLabel(mode), MODES[mode]))}
      />
      {hasEffort && (
        <Picker
          name="Effort"
          icon={Gauge}
          value={chosen.effort && capitalized(chosen.effort)}
          actions={openEnded(
            "effort",
            efforts.map((effort) => option("effort", effort, capitalized(effort))),
          )}
        />
      )}
    </>
  );
}
