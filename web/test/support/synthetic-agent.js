// Speaks the demo agent's protocol. Its prompt says what to print:
//   huge            a 10 MB output and a 100,000-character line
//   items N         N items, and then it ends the turn
//   items N open    the same, but the turn stays open
//   stray           nothing, and after the turn a subagent starts and works
//   strays          nothing, and after the turn four subagents start

import { createInterface } from "node:readline";

const PROSE = "The cart is saved **after** each change, and `saved()` resolves once the write is on disk. ";

const emit = (observation) => console.log(JSON.stringify(observation));
let keys = 0;

function say(text) {
  const message = { key: String(keys++), by: "agent", kind: "message" };
  emit({ text: { ...message, text } });
  emit({ text_ended: { ...message, whole: null } });
}

function run(command, output, by = "agent") {
  const key = String(keys++);
  emit({
    tool_began: { key, by, call: { name: "Bash", action: "run", title: command, input: command } },
  });
  emit({ tool_ended: { key, result: { state: "completed", output, diff: null } } });
}

emit("ready");
for await (const line of createInterface(process.stdin)) {
  const { send } = JSON.parse(line);
  if (!send) continue;
  emit({ input_taken: send.id });
  const [what, items, open] = send.texts[0].split(" ");
  if (what === "huge") {
    run("cat huge.log", `${"x".repeat(99)}\n`.repeat(100_000));
    say("*a [b](".repeat(20_000).slice(0, 100_000));
  }
  for (let left = Number(items) / 2; left > 0; left--) {
    run(`npm test -- --shard ${left}`, "12 passed");
    say(`${left} to go. ${PROSE.repeat(1 + (left % 5))}`);
  }
  if (open !== "open") emit("turn_completed");
  if (what === "stray") {
    emit({
      subagent_started: { id: "s1", run: "r1", name: "Watcher", parent: null, call: null, background: true },
    });
    run("tail build.log", "all quiet", { subagent: "s1" });
  }
  if (what === "strays") {
    for (const number of [1, 2, 3, 4]) {
      const names = { id: `s${number}`, run: `r${number}`, name: `Watcher ${number}` };
      emit({ subagent_started: { ...names, parent: null, call: null, background: true } });
    }
  }
}
