// A worker, since compiling a grammar takes several frames, and some code takes a grammar far longer.

import type { RootContent } from "hast";
import { common, createLowlight } from "lowlight";

export interface Job {
  code: string;
  language: string;
}

export type Span = { text: string; className?: string };

const lowlight = createLowlight(common);

function spansOf(node: RootContent, className?: string): Span[] {
  if (node.type === "text") return [{ text: node.value, className }];
  if (node.type !== "element") return [];
  return node.children.flatMap((child) => spansOf(child, [node.properties.className].flat().join(" ")));
}

addEventListener("message", ({ data: { code, language }, ports: [port] }: MessageEvent<Job>) => {
  const nodes = lowlight.registered(language) ? lowlight.highlight(language, code).children : undefined;
  port?.postMessage(nodes?.flatMap((node) => spansOf(node)) ?? [{ text: code }]);
});
