import { ChevronDown } from "lucide-react";
import { useState } from "react";
import { useAgentsBeside } from "../api/queries";
import type { Thread } from "../api/types";
import { Dialog } from "../ui/Dialog";
import { Menu } from "../ui/Menu";
import { resume } from "./actions";

/** The menu that gives a thread to another agent. It asks first if some work would end with the old agent. */
export function HandOver({ thread, isChild }: { thread: Thread; isChild: boolean }) {
  const [agentToConfirm, setAgentToConfirm] = useState<string>();
  const others = useAgentsBeside(thread).filter(
    ({ name, installed, protocol }) => installed && name !== thread.agent && protocol !== "demo",
  );
  if (others.length === 0) return null;

  const choose = (agent: string) => {
    const endsWork = thread.background.length > 0 || Boolean(thread.native_subagents?.length);
    if (endsWork) setAgentToConfirm(agent);
    else resume(thread.id, agent);
  };
  return (
    <>
      <Menu
        trigger={
          <button type="button" className="button">
            Hand over <ChevronDown />
          </button>
        }
        actions={others.map(({ name }) => ({
          label: `Continue with ${name}`,
          detail: isChild ? `The subagent ${thread.title} goes on from a recap` : "It goes on from a recap",
          run: () => choose(name),
        }))}
      />
      {agentToConfirm && (
        <Confirmation thread={thread} agent={agentToConfirm} onClose={() => setAgentToConfirm(undefined)} />
      )}
    </>
  );
}

function Confirmation({ thread, agent, onClose }: { thread: Thread; agent: string; onClose(): void }) {
  const { id, background, native_subagents = [] } = thread;
  const handOver = () => {
    resume(id, agent);
    onClose();
  };
  return (
    <Dialog title={`Hand over to ${agent}?`} onClose={onClose}>
      <p>This work ends with {thread.agent}:</p>
      <ul className="named ending-work" aria-label="Work that ends">
        {background.map((work) => (
          <li key={work.id}>
            {work.is_wake_up ? "The wake-up" : "The command"} <code>{work.command}</code>
          </li>
        ))}
        {native_subagents.map((name, index) => (
          <li key={index}>
            The subagent <b>{name}</b>
          </li>
        ))}
      </ul>
      <div className="buttons">
        <button type="button" className="button" onClick={onClose}>
          Cancel
        </button>
        <button type="button" className="button danger" onClick={handOver}>
          End it and hand over
        </button>
      </div>
    </Dialog>
  );
}
