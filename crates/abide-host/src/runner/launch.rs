//! Starting a keeper and its agent.

use std::fs::File;
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use abide_agents::Setup;
use abide_core::agent::Observation;
use abide_core::model::{Id, Level};
use abide_core::{Input, Thread};
use abide_journal::ThreadNumber;
use abide_keeper::KeeperDir;
use abide_keeper::protocol::{EndBy, Launch, Patience};

use crate::crash;
use crate::environment::{self, BRIDGE_PASSWORD, MARKER};
use crate::folder::Folder;
use crate::git::worktree;
use crate::history::{Session, Shelf};
use crate::host::{Host, State, now};
use crate::startup::Found;
use abide_core::problem::{Code, Result};

/// Returns whether there is now a launch to attend to. If the user has to mend something first, the
/// thread is told so instead, and if they have to trust its folder, it asks.
pub async fn launch(
    host: &Arc<Host>,
    number: ThreadNumber,
    keeper_dir: &KeeperDir,
    process: Id,
) -> Result<bool> {
    let launched = match try_launch(host, number, keeper_dir, process).await {
        Err(problem) if matches!(problem.code, Code::Setup | Code::Invalid) => {
            let why = format!("The agent cannot start: {problem}. To go on, {}.", problem.hint);
            host.commit(|engine| engine.input(now(), number, Input::CannotLaunch(why))).map(|()| false)
        }
        other => other,
    };
    host.progress.send_replace(());
    launched
}

pub fn require_dir(thread: &Thread, dir: &str) -> Result<()> {
    let hint = format!("put it back, or name its new place with `abide set {} --dir PATH`", &thread.id[..8]);
    if Path::new(dir).is_dir() {
        Ok(())
    } else {
        Err(Code::Setup.problem(format!("its directory, {dir}, is gone"), hint))
    }
}

async fn try_launch(
    host: &Arc<Host>,
    number: ThreadNumber,
    keeper_dir: &KeeperDir,
    process: Id,
) -> Result<bool> {
    let thread = host.state().engine.look(number, Thread::clone)?;
    let config = host.config()?;
    let agent = config.agent(&thread.agent)?;
    let to_make = thread.worktree.as_ref().filter(|worktree| !worktree::is_ready(worktree));
    require_dir(&thread, thread.project())?;
    if to_make.is_none() {
        require_dir(&thread, &thread.dir)?;
    }
    let environment = host.environment_of(number, &thread).await?;
    let mut env = environment.for_agent(&agent, &thread.dir);
    let footprint = environment.footprint(&agent, &env, thread.environment.as_ref())?;
    if let Some(worktree) = to_make {
        let say = |doing: Option<&str>| {
            host.commit(|engine| engine.input(now(), number, Input::Activity(doing.map(Into::into))))
        };
        let (preparation, is_stopped) = (config.preparation(thread.project().as_ref()), |state: &State| {
            state.engine.draining || state.engine.look(number, Thread::has_work_in_hand) != Ok(true)
        });
        say(Some("Setting up its worktree"))?;
        let missing = tokio::select! {
            made = worktree::make(&thread, worktree, &preparation, &env) => made?,
            () = host.until(Duration::MAX, is_stopped) => return Ok(true),
        };
        for path in missing {
            let notice = Observation::Notice(
                Level::Warning,
                format!("Did not copy {path}: the project has no such file."),
            );
            host.commit(|engine| engine.input(now(), number, Input::Agent(notice)))?;
        }
        say(None)?;
    }
    if let Some(session) = host.session_of(number, &agent)? {
        // Its own directory may be another by now.
        let root = footprint.agent_home.clone().unwrap_or_default().into();
        host.restore_history(&thread, Session { shelf: Shelf { root, ..session.shelf }, ..session }).await?;
    }
    let mut command = agent.locate(&env, Path::new(&thread.dir), &host.program)?;

    let folder = Folder::at(&thread.dir);
    let trust = host.check_trust(&thread, &folder, &agent, &env, &config).await?;
    if !trust.untrusted.is_empty() {
        host.commit(|engine| engine.input(now(), number, Input::Untrusted(trust.untrusted)))?;
        if host.state().engine.look(number, |thread| thread.process.is_none())? {
            return Ok(false);
        }
    }
    env.extend(trust.env);

    let (token, token_file) = (host.agent_token(&thread.id, process), keeper_dir.dir().join("token"));
    let tools = config.delegates().then(|| host.mcp_command(&config, &environment, &thread.dir, &token_file));
    let mut launch = agent.protocol.launch(&Setup {
        surroundings: folder.surroundings(&env, &command),
        session: thread.session.as_deref(),
        settings: &thread.settings,
        provider: thread.provider.as_deref(),
        seed: &uuid::Uuid::new_v4().to_string(),
        scratch: keeper_dir.dir(),
        tools: tools.as_deref(),
        attachments: &host.attachments().of(&thread.id).0,
    });
    // Before the commit, so that a full disk fails here and costs the thread no attempt.
    std::fs::create_dir_all(keeper_dir.dir())?;
    launch.files.extend(tools.map(|_| (token_file, token.clone())));
    for (path, content) in &launch.files {
        File::options()
            .write(true)
            .create(true)
            .truncate(true)
            .mode(0o600)
            .open(path)?
            .write_all(content.as_bytes())?;
    }
    crash::point("launch-decided", String::new);
    host.commit(|engine| engine.prepare(now(), number, footprint, &mut launch))?;
    crash::point("launch-prepared", String::new);

    command.extend(launch.args);
    if let Some(bridge) = launch.bridge {
        command.splice(
            ..0,
            [host.program.display().to_string(), bridge, keeper_dir.dir().display().to_string()],
        );
        env.insert(BRIDGE_PASSWORD.into(), uuid::Uuid::new_v4().simple().to_string());
    }
    env.extend(launch.env.into_iter().chain([(MARKER.into(), host.home.marker(&thread.id, process))]));
    let launch = Launch {
        command,
        dir: thread.dir.into(),
        secrets: [environment::secrets(&env), vec![host.token.clone(), token]].concat(),
        env,
        umask: environment.umask(),
        end_by: match launch.end_by {
            abide_agents::EndBy::Sigterm => EndBy::Sigterm,
            abide_agents::EndBy::ClosingStdin => EndBy::ClosingStdin,
            abide_agents::EndBy::KillingIfBusy => EndBy::KillingIfBusy,
        },
        revive: vec![host.program.display().to_string(), "host".into(), "revive".into()],
        memo: serde_json::to_string(&environment).expect("an environment is plain data"),
        patience: Patience::default(),
    };
    let mut keeper = Command::new(&host.program);
    keeper.arg("keeper").arg(keeper_dir.dir()).current_dir("/").env_clear().envs(environment::bare());
    let child = keeper_dir.start(&mut keeper, &launch)?;
    crash::point("keeper-started", String::new);
    let mut state = host.state();
    state.keepers.push(child);
    state.startup.learn(number, Found::Continued);
    Ok(true)
}
