//! Writes threads of any size into a journal, through the engine, for tests and benchmarks.

use abide_agents::{Protocol, Setup};
use abide_core::agent::{Observation, SubagentStart, ToolCall, ToolResult, Verdict};
use abide_core::model::{
    Action, Author, Draft, EnvironmentRecord, Settings, TextKind, Time, ToolState, Usage,
};
use abide_core::{Death, NewThread, UserCall};
use abide_host::engine::{Engine, Key};
use abide_journal::ThreadNumber;
use abide_keeper::{Entry, Record};

pub struct Scribe<'a> {
    engine: &'a mut Engine,
    pub number: ThreadNumber,
    pub id: String,
    records: Vec<Record>,
    names: u64,
}

fn now() -> Time {
    Time(abide_sys::now_ms())
}

impl<'a> Scribe<'a> {
    /// A thread of the demo agent, whose first turn has begun.
    pub fn begin(engine: &'a mut Engine, serial: usize, prompt: &str) -> Self {
        let (id, settings) = (format!("{serial:08x}-0000-4000-8000-000000000000"), Settings::default());
        let draft = Draft { text: prompt.into(), ..Draft::default() };
        let new = NewThread { id: &id, agent: "demo", dir: "/", draft, ..NewThread::default() };
        let number = engine.create(now(), new, Some(&Key::new(&id, b""))).unwrap().thread;
        let nowhere = "/".as_ref();
        let setup = Setup {
            surroundings: abide_agents::Surroundings::bare("/"),
            session: None,
            settings: &settings,
            provider: None,
            seed: &id,
            tools: None,
            scratch: nowhere,
            attachments: nowhere,
        };
        engine
            .prepare(now(), number, EnvironmentRecord::default(), &mut Protocol::Demo.launch(&setup))
            .unwrap();
        let mut scribe = Self { engine, number, id, records: Vec::new(), names: 0 };
        scribe.see(Observation::Ready).take();
        scribe
    }

    fn name(&mut self) -> String {
        self.names += 1;
        format!("{:024x}", self.names)
    }

    fn see(&mut self, observation: Observation) -> &mut Self {
        self.records
            .push(Record { at_ms: now().0, entry: Entry::Line(serde_json::to_vec(&observation).unwrap()) });
        self
    }

    pub fn commit(&mut self) -> &mut Self {
        self.engine.ingest(now(), self.number, std::mem::take(&mut self.records), 0, true).unwrap();
        self.engine.commits.clear();
        self
    }

    fn take(&mut self) -> &mut Self {
        self.commit();
        let (input, number) = (
            self.engine.look(self.number, |thread| thread.deliveries[0].id).unwrap(),
            self.engine.link(self.number).unwrap().unwrap().written,
        );
        self.records.push(Record {
            at_ms: now().0,
            entry: Entry::Note(abide_keeper::protocol::Note::Accepted { number }),
        });
        self.see(Observation::InputTaken(input))
    }

    pub fn prompt(&mut self, text: &str) -> &mut Self {
        let (call, key) =
            (UserCall::Send(Draft { text: text.into(), ..Draft::default() }), self.name() + &self.id);
        self.commit();
        self.engine.call(now(), self.number, vec![call], Some(&Key::new(&key, b""))).unwrap();
        self.take()
    }

    /// Streams `text` in one delta.
    pub fn say(&mut self, text: &str) -> &mut Self {
        let (key, kind) = (self.name(), TextKind::Message);
        self.see(Observation::Text { key: key.clone(), by: Author::Agent, kind, text: text.into() });
        self.see(Observation::TextEnded { key, by: Author::Agent, kind, whole: None })
    }

    pub fn run(&mut self, command: &str, output: &str) -> &mut Self {
        let (key, result) =
            (self.name(), ToolResult { state: ToolState::Completed, output: output.into(), diff: None });
        let call = ToolCall {
            name: "Bash".into(),
            action: Action::Run,
            title: command.into(),
            input: command.into(),
        };
        self.see(Observation::ToolBegan { key: key.clone(), by: Author::Agent, call })
            .see(Observation::ToolEnded { key, result })
    }

    pub fn subagent(&mut self, finishes: bool) -> &mut Self {
        let (id, run) = (self.name(), self.name());
        self.see(Observation::SubagentStarted(SubagentStart {
            id: id.clone(),
            run,
            name: "Scout".into(),
            parent: None,
            call: None,
            background: true,
            resumer: Default::default(),
        }));
        if finishes {
            self.see(Observation::SubagentEnded {
                id: id.clone(),
                verdict: Verdict::Completed("Found.".into()),
            });
            self.see(Observation::ReportRead { id });
        }
        self
    }

    pub fn end_turn(&mut self) -> &mut Self {
        let usage = Usage { input_tokens: 12_345, output_tokens: 678, cost_usd: 0.0123 };
        self.see(Observation::Used { usage, context: None }).see(Observation::TurnCompleted).commit()
    }

    /// Its agent is found dead.
    pub fn die(&mut self) {
        self.commit();
        self.engine.died(now(), self.number, Death::default(), true).unwrap();
    }

    /// Adds `rosters` turns that each have one, `loose` subagents outside any turn, and `items` items in
    /// all. It is left in mid-turn, with a subagent at work.
    pub fn sprawl(&mut self, rosters: usize, loose: usize, items: usize) -> &mut Self {
        for turn in 1..=rosters {
            self.subagent(turn < rosters);
            (1..items / rosters).for_each(|_| _ = self.run("cargo test", "ok"));
            if turn < rosters {
                self.end_turn();
                (0..if turn == 1 { loose } else { 0 }).for_each(|_| _ = self.subagent(true));
                self.prompt("And now?");
            }
        }
        self.commit()
    }
}
