import { Circle, CircleCheck, CircleDot } from "lucide-react";
import type { Schemas } from "../api/types";

const ICONS = { pending: Circle, in_progress: CircleDot, completed: CircleCheck };

export function Todos({ todos }: { todos: Schemas["Todo"][] }) {
  const done = todos.filter(({ state }) => state === "completed").length;
  return (
    <div className="todos card">
      <small>
        Tasks · {done} of {todos.length} done
      </small>
      <ul>
        {todos.map(({ id, title, state }) => {
          const Icon = ICONS[state];
          return (
            <li key={id} className={state}>
              <Icon role="img" aria-label={state.replace("_", " ")} /> {title}
            </li>
          );
        })}
      </ul>
    </div>
  );
}
