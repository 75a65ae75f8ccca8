import { RefreshCw, Server, Unplug } from "lucide-react";
import { useEffect } from "react";
import { Link } from "wouter";
import type { Schemas } from "../api/types";
import { Screen } from "../app/Screen";
import { useList } from "../threads/list";
import { StateMark } from "../threads/StateMark";
import { IconButton } from "../ui/IconButton";
import { Trouble } from "../ui/Trouble";
import { Worded } from "../ui/Worded";
import { useMachines } from "./machines";
import "./machines.css";

const KINDS: Record<Schemas["MachineKind"], string> = {
  local: "The host's own",
  ssh: "Over ssh",
  command: "Through a command",
};

export function MachinesScreen() {
  const { data: machines, error, isValidating, mutate } = useMachines();
  // An answer from before this screen opened may be out of date. One that is on its way is not.
  useEffect(() => {
    if (!isValidating && machines) mutate();
  }, []);
  const bar = (
    <>
      <span className="grow wide-only" />
      {isValidating && (
        <span className="muted" role="status">
          Asking each machine…
        </span>
      )}
      <IconButton icon={RefreshCw} label="Ask again" disabled={isValidating} onClick={() => mutate()} />
    </>
  );
  return (
    <Screen title="Machines" bar={bar}>
      <div className="page machines">
        <Trouble error={error} />
        {machines?.map((machine) => (
          <Machine key={machine.name} machine={machine} />
        ))}
        {machines?.length === 1 && (
          <p className="muted">
            Threads can run on other machines too. Add one to the host's <code>config.toml</code>, as{" "}
            <code>[machines.NAME]</code> with <code>ssh = "USER@HOST"</code>.
          </p>
        )}
      </div>
    </Screen>
  );
}

function Machine({ machine }: { machine: Schemas["MachineInfo"] }) {
  const { name, kind, answers, problem, agents, threads } = machine;
  return (
    <section className="card" aria-label={name}>
      <ul className="list">
        <li>
          {answers ? <Server /> : <Unplug />}
          <div className="grow">
            <h2 className="clip">{name}</h2>
            <small>
              {KINDS[kind]}
              {!problem && ` · ${agents.join(", ") || "No agent is installed"}`}
            </small>
          </div>
          <span className={answers ? "tag" : "tag waiting"}>{answers ? "Answers" : "Does not answer"}</span>
        </li>
        {problem && (
          <li className="problem">
            <div className="grow">
              <Worded text={problem.message} />
              <small>
                <Worded text={problem.hint} />
              </small>
            </div>
          </li>
        )}
        {threads.map((id) => (
          <LiveThread key={id} id={id} />
        ))}
      </ul>
    </section>
  );
}

/** One from beyond the pages that the sidebar has loaded goes by its id. */
function LiveThread({ id }: { id: string }) {
  const thread = useList(({ threads }) => threads[id]);
  return (
    <li>
      {thread ? <StateMark thread={thread} /> : <span className="mark" />}
      <Link className="grow clip" href={`/t/${id}`}>
        {thread?.title ?? `Thread ${id.slice(0, 8)}`}
      </Link>
    </li>
  );
}
