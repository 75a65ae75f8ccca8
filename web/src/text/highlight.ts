import type { RootContent } from "hast";
import { common, createLowlight } from "lowlight";
import { createElement, type ReactNode } from "react";

const lowlight = createLowlight(common);

function draw(node: RootContent): ReactNode {
  if (node.type !== "element") return node.type === "text" ? node.value : null;
  const className = [node.properties.className].flat().join(" ");
  return createElement("span", { className }, ...node.children.map(draw));
}

export function highlight(code: string, language: string): ReactNode {
  if (!lowlight.registered(language)) return code;
  return createElement("span", null, ...lowlight.highlight(language, code).children.map(draw));
}
