import { __toESM } from "./rolldown-runtime.js";
import { createLowlight, grammars } from "./vendor-highlight.js";
import { require_react } from "./vendor.js";
// src/text/highlight.ts
var import_react = /* @__PURE__ */ __toESM(require_react(), 1);
var lowlight = createLowlight(grammars);
function draw(node) {
	if (node.type !== "element") return node.type === "text" ? node.value : null;
	const className = [node.properties.className].flat().join(" ");
	return import_react.createElement("span", { className }, ...node.children.map(draw));
}
function highlight(code, language) {
	if (!lowlight.registered(language)) return code;
	return import_react.createElement("span", null, ...lowlight.highlight(language, code).children.map(draw));
}
export { highlight };
