import { fileURLToPath } from "node:url";
import type { Stage } from "./stage";

/** Makes `synthetic-agent.js` the default agent, for sizes that a real one would cut short or take hours over. */
export function configureSynthetic(stage: Stage) {
  const program = fileURLToPath(new URL("synthetic-agent.js", import.meta.url));
  const agent = `[agents.synthetic]\nprotocol = "demo"\ncommand = ["node", ${JSON.stringify(program)}]`;
  stage.write("../abide/config.toml", `default_agent = "synthetic"\n${agent}`);
}
