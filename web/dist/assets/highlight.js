import { createLowlight, grammars } from "./vendor-highlight.js";
// src/text/highlight.ts
var lowlight = createLowlight(grammars);
function spansOf(node, className) {
	if (node.type === "text") return [{
		text: node.value,
		className
	}];
	if (node.type !== "element") return [];
	return node.children.flatMap((child) => spansOf(child, [node.properties.className].flat().join(" ")));
}
addEventListener("message", ({ data: { code, language }, ports: [port] }) => {
	const nodes = lowlight.registered(language) ? lowlight.highlight(language, code).children : void 0;
	port?.postMessage(nodes?.flatMap((node) => spansOf(node)) ?? [{ text: code }]);
});
