//! How a message's attachments reach the model: as images where they can, and otherwise by their paths.

use abide_core::model::Attachment;
use base64::prelude::{BASE64_STANDARD, Engine};

use crate::adapter::Files;

const IMAGE_TYPES: [&str; 4] = ["image/png", "image/jpeg", "image/gif", "image/webp"];
/// Model APIs take about 5 MB an image, once it is encoded.
const MAX_IMAGE_BYTES: u64 = 3_700_000;
/// Model APIs take about 20 MB a request, once it is encoded.
const MAX_TOTAL_IMAGE_BYTES: u64 = 15_000_000;

pub struct Image<'a> {
    pub attachment: &'a Attachment,
    pub base64: String,
}

/// A message as it goes to the model.
pub struct MessageContent<'a> {
    /// The user's texts, and then one that names each attachment that is not among the images.
    pub texts: Vec<String>,
    pub images: Vec<Image<'a>>,
}

impl<'a> MessageContent<'a> {
    pub fn new(
        mut texts: Vec<String>,
        attachments: &'a [Attachment],
        files: &dyn Files,
        takes_images: bool,
    ) -> Self {
        let mut images = Vec::new();
        let mut bytes_left = if takes_images { MAX_TOTAL_IMAGE_BYTES } else { 0 };
        for attachment in attachments {
            let is_image = IMAGE_TYPES.contains(&attachment.media_type.as_str());
            let fits = attachment.bytes <= MAX_IMAGE_BYTES.min(bytes_left);
            if is_image
                && fits
                && let Some(bytes) = files.read(attachment)
            {
                bytes_left -= attachment.bytes;
                images.push(Image { attachment, base64: BASE64_STANDARD.encode(bytes) });
            } else {
                texts.push(format!("Attached file: {}", files.path(attachment).display()));
            }
        }
        texts.retain(|text| !text.is_empty());
        Self { texts, images }
    }
}
