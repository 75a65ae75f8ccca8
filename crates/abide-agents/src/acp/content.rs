//! The blocks of content in messages and in the results of calls, as text.

use agent_client_protocol_schema::v1::{ContentBlock, EmbeddedResourceResource};

/// A transcript holds only text, so any other block is named in its place.
pub(super) fn as_text(block: &ContentBlock) -> String {
    match block {
        ContentBlock::Text(content) => content.text.clone(),
        ContentBlock::Image(image) => {
            format!("[An image: {}]", image.uri.as_ref().unwrap_or(&image.mime_type))
        }
        ContentBlock::Audio(audio) => format!("[A recording: {}]", audio.mime_type),
        ContentBlock::ResourceLink(link) => format!("[{}]({})", link.name, link.uri),
        ContentBlock::Resource(embedded) => match &embedded.resource {
            EmbeddedResourceResource::TextResourceContents(file) => format!("{}:\n{}", file.uri, file.text),
            EmbeddedResourceResource::BlobResourceContents(file) => format!("[A file: {}]", file.uri),
            _ => "[A file]".into(),
        },
        _ => "[Content that abide cannot show]".into(),
    }
}
