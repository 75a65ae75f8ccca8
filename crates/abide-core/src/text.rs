//! Tidying and shortening text.

/// Returns the same text, however the user's editor saved it.
pub(crate) fn normalize(text: &str) -> String {
    let without_byte_order_mark = text.trim_start_matches('\u{feff}');
    without_byte_order_mark.trim_end().replace("\r\n", "\n")
}

/// Returns at most `max_chars` of `text`, with an ellipsis where some was cut.
pub fn clip(text: &str, max_chars: usize) -> String {
    match text.char_indices().nth(max_chars) {
        Some((end, _)) => format!("{}…", text[..end].trim_end()),
        None => text.to_owned(),
    }
}

/// Returns the first line of `text` that says anything, clipped, with an ellipsis where more follows.
pub fn headline(text: &str, max_chars: usize) -> String {
    match text.trim().split_once('\n') {
        Some((first, _)) => clip(&format!("{} …", first.trim_end()), max_chars),
        None => clip(text.trim(), max_chars),
    }
}

/// Joins the first few names with commas, and says how many more there are.
pub fn name_some(names: &[String]) -> String {
    const NAMED: usize = 10;
    let mut text = names[..names.len().min(NAMED)].join(", ");
    if names.len() > NAMED {
        text += &format!(" and {} more", names.len() - NAMED);
    }
    text
}
