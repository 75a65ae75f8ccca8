import { GitPullRequest } from "lucide-react";
import { Plain } from "../text/Plain";
import "./branch.css";

/** What abide told the agent of its pull request. Others wrote it, so it must not look like the user's message. */
export function ForgeMessage({ text }: { text: string }) {
  return (
    <div className="forge-message">
      <small>
        <GitPullRequest /> From the forge
      </small>
      <Plain text={text} />
    </div>
  );
}
