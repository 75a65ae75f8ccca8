import { GitCompareArrows } from "lucide-react";
import type { Thread } from "../api/types";
import { useRelatives } from "../fork/relatives";
import { Picker } from "../ui/Menu";
import { SPANS, type Span, showChanges } from "./span";

function labelOf(span: Span): string {
  if (span.against) return "Comparison";
  return span.response ? "One response" : SPANS[span.of].label;
}

/** Chooses which changes the panel shows. */
export function SpanPicker({ thread, span }: { thread: Thread; span: Span }) {
  const spans = Object.entries(SPANS).map(([of, words]) => ({
    ...words,
    chosen: of === span.of && !span.response && !span.against,
    run: () => showChanges({ of: of as Span["of"] }),
  }));
  const comparisons = useRelatives(thread).map(({ thread: other, relation }) => ({
    label: `Compare with ${other.title}`,
    // Forks start with their origin's title, so that alone does not tell them apart.
    detail: `${relation} · ${other.branch ?? other.id.slice(0, 8)}`,
    chosen: other.id === span.against,
    run: () => showChanges({ of: "thread", against: other.id }),
  }));
  return (
    <Picker
      name="Changes of"
      icon={GitCompareArrows}
      value={labelOf(span)}
      actions={[...spans, ...comparisons]}
    />
  );
}
