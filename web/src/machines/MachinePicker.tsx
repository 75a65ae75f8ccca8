import { Server } from "lucide-react";
import { Picker } from "../ui/Menu";
import { KINDS, useMachines } from "./machines";

interface Props {
  /** Left out while it is up to the project's configuration. */
  machine?: string;
  /** Set if the folder is one of that machine's own, so that no other can be chosen. */
  isFixed: boolean;
  onChange(machine: string | undefined): void;
}

/** Where a new thread is to run. */
export function MachinePicker({ machine, isFixed, onChange }: Props) {
  const machines = useMachines();
  // A choice that was kept with the draft shows at once, and also if its machine is no longer configured.
  if (machines.length <= 1 && !machine) return null;
  const option = (name: string | undefined, detail: string | undefined) => ({
    label: name ?? "The project's default",
    detail: isFixed && name !== machine ? `The folder is on ${machine}` : detail,
    disabled: isFixed && name !== machine,
    chosen: name === machine,
    run: () => onChange(name),
  });
  return (
    <Picker
      name="Machine"
      icon={Server}
      value={machine}
      actions={[option(undefined, undefined), ...machines.map(({ name, kind }) => option(name, KINDS[kind]))]}
    />
  );
}
