import { RefreshCw, Server, Unplug } from "lucide-react";
import useSWR from "swr";
import { Link } from "wouter";
import { api, reply } from "../api/client";
import type { Schemas } from "../api/types";
import { Screen } from "../app/Screen";
import { reachHost } from "../connection/host";
import { useList } from "../threads/list";
import { StateMark } from "../threads/StateMark";
import { IconButton } from "../ui/IconButton";
import { Trouble } from "../ui/Trouble";
import { Worded } from "../ui/Worded";
import { KINDS } from "./machines";
import "./machines.css";

/** The host dials every machine for this, which takes 25 s if one is silent. */
async function askMachines() {
  // The rest of the app so learns of a machine that has been added to the configuration.
  await reachHost();
  return reply(api.GET("/api/machines"));
}

export function MachinesScreen() {
  const options = { revalidateOnFocus: false, dedupingInterval: 0 };
  const { data: machines, error, isValidating, mutate } = useSWR("machines", askMachines, options);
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
  const { name, kind, answers, problem, agents, threads, spare_volumes } = machine;
  // A cluster's agents are known only while one of its pods runs.
  const knowsAgents = !problem && (kind !== "kubernetes" || agents.length > 0);
  return (
    <section className="card" aria-label={name}>
      <ul className="list">
        <li>
          {answers ? <Server /> : <Unplug />}
          <div className="grow">
            <h2 className="clip">{name}</h2>
            <small>
              {KINDS[kind]}
              {knowsAgents && ` · ${agents.join(", ") || "No agent is installed"}`}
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
        {spare_volumes.length > 0 && (
          <li className="problem">
            <div className="grow">
              Volumes that no thread is on
              <small>{spare_volumes.join(", ")}. They may hold work, so abide never removes them.</small>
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
