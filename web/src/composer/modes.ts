import { capitalized } from "../ui/format";

/** abide's own modes. An agent's further ones go by their names alone. */
export const MODES: Record<string, string> = {
  plan: "Changes nothing",
  ask: "Asks before edits and commands",
  edits: "Edits files without asking",
  full: "Asks nothing",
};

export const modeLabel = (mode: string) => (mode in MODES ? capitalized(mode) : mode);
