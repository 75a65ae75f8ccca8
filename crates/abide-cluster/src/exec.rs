//! A shell in a pod. Its input, output and errors are the channels of one WebSocket.

use std::sync::Arc;

use abide_core::problem::{Code, Result};
use futures_util::{SinkExt, StreamExt};
use hyper::header::{HeaderValue, SEC_WEBSOCKET_PROTOCOL};
use serde_json::Value;
use tokio::io::{AsyncReadExt, AsyncWriteExt, DuplexStream, duplex};
use tokio::net::UnixStream;
use tokio::time::timeout;
use tokio_tungstenite::tungstenite::client::IntoClientRequest;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::tungstenite::{Error, Message};
use tokio_tungstenite::{WebSocketStream, client_async_with_config};

use crate::api::{Cluster, Kind, REQUEST_PATIENCE};
use crate::objects::{CONTAINER, pod_of};

const PROTOCOL: &str = "v4.channel.k8s.io";
/// Each message starts with the number of its channel. The last has how the shell ended, in JSON.
const INPUT: u8 = 0;
const OUTPUT: u8 = 1;
const ERRORS: u8 = 2;
const STATUS: u8 = 3;
const BUFFER_BYTES: usize = 32 << 10;

/// Dropping its input hangs up.
pub struct Exec {
    pub input: DuplexStream,
    pub output: DuplexStream,
    pub errors: DuplexStream,
    /// The command with which the user would do the same.
    pub by_hand: String,
}

impl Cluster {
    /// `name` is that of the StatefulSet.
    pub async fn open_shell(self: &Arc<Self>, name: &str) -> Result<Exec> {
        let pod = pod_of(name);
        let by_hand = self.kubectl_line(&format!("exec -i {pod} -- sh"));
        let silence =
            |_| Code::Unreachable.problem("its pod does not answer", format!("see that `{by_hand}` works"));
        let socket = timeout(REQUEST_PATIENCE, self.open_socket(&pod)).await.map_err(silence)??;
        let (input, far_input) = duplex(BUFFER_BYTES);
        let (output, far_output) = duplex(BUFFER_BYTES);
        let (errors, far_errors) = duplex(BUFFER_BYTES);
        let cluster = Arc::clone(self);
        tokio::spawn(async move {
            relay(socket, far_input, far_output, far_errors).await;
            // The proxy has to run for as long as the shell does.
            drop(cluster);
        });
        Ok(Exec { input, output, errors, by_hand })
    }

    async fn open_socket(&self, pod: &str) -> Result<WebSocketStream<UnixStream>> {
        let query = format!("container={CONTAINER}&command=sh&stdin=true&stdout=true&stderr=true");
        let url = format!("ws://localhost{}/{pod}/exec?{query}", self.path_of(Kind::Pod));
        let mut request = url.into_client_request().map_err(std::io::Error::other)?;
        request.headers_mut().insert(SEC_WEBSOCKET_PROTOCOL, HeaderValue::from_static(PROTOCOL));
        let config = WebSocketConfig::default().read_buffer_size(BUFFER_BYTES);
        match client_async_with_config(request, self.connect().await?, Some(config)).await {
            Ok((socket, _)) => Ok(socket),
            Err(Error::Http(reply)) => {
                Err(self.refusal(reply.status(), reply.body().as_deref().unwrap_or_default()))
            }
            Err(error) => Err(self.no_answer(error)),
        }
    }
}

/// The two directions are apart, so that neither waits for room in the other.
async fn relay(
    socket: WebSocketStream<UnixStream>,
    mut input: DuplexStream,
    mut output: DuplexStream,
    mut errors: DuplexStream,
) {
    let (mut outgoing, mut incoming) = socket.split();
    let sending = async {
        loop {
            let mut message = Vec::with_capacity(BUFFER_BYTES);
            message.push(INPUT);
            if input.read_buf(&mut message).await? == 0 {
                return Ok::<(), Error>(());
            }
            outgoing.send(Message::binary(message)).await?;
        }
    };
    let receiving = async {
        while let Some(message) = incoming.next().await {
            let Message::Binary(message) = message? else { continue };
            match message.split_first() {
                Some((&OUTPUT, bytes)) => output.write_all(bytes).await?,
                Some((&ERRORS, bytes)) => errors.write_all(bytes).await?,
                Some((&STATUS, json)) => {
                    let status: Value = serde_json::from_slice(json).unwrap_or_default();
                    errors.write_all(status["message"].as_str().unwrap_or_default().as_bytes()).await?;
                }
                _ => {}
            }
        }
        Ok::<(), Error>(())
    };
    tokio::select! {
        biased;
        _ = receiving => {}
        _ = sending => {}
    }
}
