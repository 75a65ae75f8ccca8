import { CircleCheck, CircleDashed, Play } from "lucide-react";
import { useAgents } from "../api/queries";
import { useHost } from "../connection/host";
import { useOutbox } from "../connection/outbox";
import { Worded } from "../ui/Worded";
import { start } from "./start";

/** Which agents the host found, how to get the others, and the demo. */
export function Agents({ dir }: { dir?: string }) {
  const agents = useAgents(dir).data;
  const home = useHost((host) => host.status?.user_home);
  const isStarting = useOutbox().some(({ call }) => call.type === "start" && call.choices.agent === "demo");
  if (!agents || !home) return null;
  const demo = () => start({ text: "Fix the flaky test", files: [] }, { agent: "demo", dir: home });
  return (
    <section>
      <h2>Agents on this host</h2>
      <ul className="card list agents">
        {agents
          .filter(({ name }) => name !== "demo")
          .map(({ name, installed, install_hint }) => (
            <li key={name}>
              {installed ? <CircleCheck className="found" /> : <CircleDashed />}
              <div className="grow">
                {name}
                {!installed && (
                  <small>
                    <Worded text={install_hint} />
                  </small>
                )}
              </div>
              <small>{installed ? "Ready" : "Not found"}</small>
            </li>
          ))}
        <li>
          <Play />
          <div className="grow">
            demo
            <small>
              A script that needs no account and touches no file. Try restarting the host under it.
            </small>
          </div>
          <button type="button" className="button" disabled={isStarting} onClick={demo}>
            Run the demo
          </button>
        </li>
      </ul>
    </section>
  );
}
