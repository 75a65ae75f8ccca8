import type { Schemas } from "../api/types";
import { compact, cost } from "../ui/format";

/** What the length of a bar stands for. */
export interface Measure {
  name: string;
  of(usage: Schemas["Usage"]): number;
  format(amount: number): string;
  /** Half of any less would be finer than `format` writes. */
  shortestScale: number;
}

export const COST: Measure = {
  name: "Cost",
  of: (usage) => usage.cost_usd ?? 0,
  format: cost,
  shortestScale: 0.1,
};

export const TOKENS: Measure = {
  name: "Tokens",
  of: (usage) => usage.input_tokens + usage.output_tokens,
  format: compact,
  shortestScale: 10,
};

/** A cost that no agent reported is not known, which is not the same as nothing. */
export const costLabel = ({ cost_usd }: Schemas["Usage"]) => (cost_usd === null ? "–" : cost(cost_usd));
