//! What the stand-in needs from each API in order to stream a reply.

use std::io;

use serde_json::Value;

/// Scripts name tools as Claude Code does. Each API's writer gives the same call in the words of the agent
/// that uses that API.
pub trait ReplyWriter {
    fn word(&mut self, word: &str) -> io::Result<()>;
    fn think(&mut self, text: &str) -> io::Result<()>;
    fn tool(&mut self, id: &str, name: &str, input: &Value) -> io::Result<()>;
    fn set_context_used(&mut self, _tokens: u64) {
        panic!("the stand-in cannot set a token count on this API");
    }
    fn end(&mut self, has_tools: bool) -> io::Result<()>;
}
