//! The calls with which a chat changes something.

use abide_api::client::{ApiCall, Method, thread_path};
use abide_api::{Accepted, CallerEnv, NewMessage, NewRewind, NewThread, RewindPreview, ThreadPage};
use abide_core::Code;
use abide_core::model::Id;

use crate::api_commands::input::AttachedFile;
use crate::api_commands::message::upload;
use crate::client::Client;
use crate::failure::{Exit, Failure, Result};

/// A message that the host does not have yet.
pub struct Draft {
    pub text: String,
    pub files: Vec<AttachedFile>,
    pub steers: bool,
    /// The question about starting its thread that the user has agreed to.
    pub confirmed: Option<String>,
}

pub enum Task {
    /// A call whose only result is that the host stores it.
    Submit(ApiCall),
    /// The thread that it goes to is not known yet, since an earlier task may be about to make that thread.
    Unaddressed(Draft),
    Send {
        thread: String,
        draft: Draft,
    },
    Start {
        thread: Box<NewThread>,
        draft: Draft,
    },
    PreviewRewind {
        thread: String,
        rewind: NewRewind,
    },
    /// `prompt` is the message that the user may want to edit and send again.
    Rewind {
        call: ApiCall,
        prompt: Option<String>,
    },
    Fork(ApiCall),
    Unqueue {
        thread: String,
        message: Id,
    },
}

pub enum Outcome {
    Stored(Accepted),
    /// There is a new thread, which the chat goes on in.
    Started(Accepted),
    Forked(Accepted),
    Previewed {
        rewind: NewRewind,
        preview: Box<RewindPreview>,
    },
    Rewound {
        accepted: Accepted,
        prompt: Option<String>,
    },
    Unqueued {
        text: String,
    },
    /// The host wants the user to agree to `question` before it starts the thread.
    Unconfirmed {
        question: String,
        draft: Draft,
    },
    NotSent {
        failure: Failure,
        draft: Draft,
    },
    Failed(Failure),
}

impl Task {
    pub async fn carry_out(self, client: &Client) -> Outcome {
        self.try_to_carry_out(client).await.unwrap_or_else(Outcome::Failed)
    }

    async fn try_to_carry_out(self, client: &Client) -> Result<Outcome> {
        Ok(match self {
            Task::Submit(call) => Outcome::Stored(client.call(&call).await?),
            Task::Unaddressed(_) => unreachable!("a message is addressed as its task begins"),
            Task::Send { thread, draft } => match send(client, &thread, &draft).await {
                Ok(accepted) => Outcome::Stored(accepted),
                Err(failure) => Outcome::NotSent { failure, draft },
            },
            Task::Start { thread, draft } => match start(client, *thread, &draft).await {
                Ok(accepted) => Outcome::Started(accepted),
                Err(failure) if is_new_question(&failure, &draft) => {
                    Outcome::Unconfirmed { question: failure.message, draft }
                }
                Err(failure) => Outcome::NotSent { failure, draft },
            },
            Task::PreviewRewind { thread, rewind } => {
                let preview =
                    client.call(&ApiCall::post(thread_path(&thread, "/rewind/preview"), &rewind)).await?;
                Outcome::Previewed { rewind, preview }
            }
            Task::Rewind { call, prompt } => Outcome::Rewound { accepted: client.call(&call).await?, prompt },
            Task::Fork(call) => Outcome::Forked(client.call(&call).await?),
            Task::Unqueue { thread, message } => {
                Outcome::Unqueued { text: unqueue(client, &thread, message).await? }
            }
        })
    }
}

fn is_new_question(failure: &Failure, draft: &Draft) -> bool {
    failure.code == Some(Code::Unconfirmed) && draft.confirmed.as_ref() != Some(&failure.message)
}

async fn send(client: &Client, thread: &str, draft: &Draft) -> Result<Accepted> {
    let message = NewMessage {
        prompt: draft.text.clone(),
        steer: draft.steers,
        attachments: upload(client, draft.files.clone()).await?,
        env: Some(CallerEnv::of_this_process()),
        ..NewMessage::default()
    };
    client.call(&ApiCall::post(thread_path(thread, "/messages"), &message)).await
}

async fn start(client: &Client, mut thread: NewThread, draft: &Draft) -> Result<Accepted> {
    thread.prompt = draft.text.clone();
    thread.confirmed = draft.confirmed.clone();
    thread.attachments = upload(client, draft.files.clone()).await?;
    client.call(&ApiCall::post("/api/threads", &thread)).await
}

/// Takes a message out of the queue, and returns its whole text, of which a summary has only the start.
async fn unqueue(client: &Client, thread: &str, message: Id) -> Result<String> {
    let whole: ThreadPage = client.call(&ApiCall::get(thread_path(thread, "?limit=1&whole=true"))).await?;
    let Some(queued) = whole.page.thread.queue.into_iter().find(|queued| queued.id == message) else {
        return Err(Exit::Failed.because("the agent already has that message", "Esc stops its turn"));
    };
    if !queued.attachments.is_empty() {
        let hint = format!("`abide queue {thread:.8} edit {message}` keeps them");
        return Err(Exit::Failed.because("that message would lose its attachments", hint));
    }
    let removal = ApiCall::new(Method::DELETE, thread_path(thread, &format!("/queue/{message}")), &());
    client.call::<Accepted>(&removal).await?;
    Ok(queued.text)
}
