import type { Schemas, Thread } from "../api/types";
import { compact, cost } from "../ui/format";

export function usageLabel({ input_tokens, output_tokens, cost_usd }: Schemas["Usage"]): string {
  if (input_tokens + output_tokens === 0) return "";
  const tokens = `${compact(input_tokens)} tokens in, ${compact(output_tokens)} out`;
  return cost_usd !== null ? `${tokens} · ${cost(cost_usd)}` : tokens;
}

export function Usage({ thread: { usage, context } }: { thread: Thread }) {
  const left = context?.window_tokens && Math.max(0, 1 - context.used_tokens / context.window_tokens);
  return (
    <small className="usage" title={usageLabel(usage)}>
      {usage.cost_usd !== null && <span className="wide-only">{cost(usage.cost_usd)}</span>}
      {context && left !== undefined && (
        <span className={left < 0.15 ? "low" : undefined}>
          <svg viewBox="0 0 16 16" aria-hidden="true">
            <circle cx="8" cy="8" r="6" />
            <circle cx="8" cy="8" r="6" pathLength="1" strokeDasharray={`${left} 1`} />
          </svg>
          {Math.floor(left * 100)}%<span className="wide-only">&nbsp;context left</span>
        </span>
      )}
    </small>
  );
}
