import useSWR from "swr";
import { api, Refusal, reply } from "../api/client";
import type { Schemas } from "../api/types";
import { useHost } from "../connection/host";
import { lastDays, zoneName, zoneRule } from "./days";

const REFRESH_MS = 60_000;
const UNUSED = { input_tokens: 0, output_tokens: 0, cost_usd: null };

export type Sum = Schemas["UsageSum"];

export interface PeriodUsage {
  total: Schemas["Usage"];
  /** Every day of the period, also those without usage. */
  days: Sum[];
  projects: Sum[];
  agents: Sum[];
  agentsWithoutCost: string[];
}

async function loadIn(time_zone: string, dayCount: number): Promise<PeriodUsage> {
  const period = lastDays(dayCount, Date.now() + useHost.getState().skewMs);
  const report = (by: Schemas["UsageGrouping"]) =>
    reply(api.GET("/api/usage", { params: { query: { by, since: period[0], time_zone } } }));
  const [byDay, byProject, byAgent] = await Promise.all([report("day"), report("project"), report("agent")]);

  const usedDays = new Map(byDay.rows.map((row) => [row.key, row]));
  return {
    total: byDay.total,
    days: period.map((day) => usedDays.get(day) ?? { key: day, ...UNUSED }),
    projects: byProject.rows,
    agents: byAgent.rows,
    agentsWithoutCost: byAgent.agents_without_cost,
  };
}

async function load([, dayCount]: [string, number]): Promise<PeriodUsage> {
  try {
    return await loadIn(zoneName(), dayCount);
  } catch (error) {
    // A host may have no table of zones, or lack an old name that browsers still give, such as Asia/Calcutta.
    const isZoneUnknown = error instanceof Refusal && error.problem.code === "invalid";
    if (isZoneUnknown) return loadIn(zoneRule(), dayCount);
    throw error;
  }
}

/** The usage of the last `dayCount` days. */
export function useUsage(dayCount: number) {
  return useSWR(["usage", dayCount], load, { keepPreviousData: true, refreshInterval: REFRESH_MS });
}
