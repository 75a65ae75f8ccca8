//! One line of Markdown. The parser only says where the marks are, so all other text stays exactly as written.

use std::ops::Range;

use anstyle::{Effects, Style};
use pulldown_cmark::{Event, Parser, Tag};

use crate::terminal::style::{CYAN, PLAIN, paint};
use crate::terminal::text::{columns, wrap};

pub struct StyledLine {
    /// What goes before the first row: an indent, and the mark of a list item or a quote.
    lead: String,
    /// What goes before each later row.
    indent: String,
    text: String,
    /// The style of each byte of `text`.
    styles: Vec<Style>,
}

impl StyledLine {
    pub fn of_line(line: &str, style: Style) -> Self {
        let content = line.trim_start_matches(' ');
        let spaces = &line[..line.len() - content.len()];
        let (first_word, rest) = content.split_once(' ').unwrap_or(("", content));
        let is_heading = spaces.is_empty() && (1..=6).contains(&first_word.len()) && is_all(first_word, '#');
        if is_heading {
            return Self::of_words(rest, style.bold());
        }

        let mark = match first_word {
            "-" | "*" => "•",
            ">" => "│",
            number if is_list_number(number) => number,
            _ => {
                return Self { lead: spaces.into(), indent: spaces.into(), ..Self::of_words(content, style) };
            }
        };
        let lead = format!("{spaces}{mark} ");
        let indent = if first_word == ">" { lead.clone() } else { " ".repeat(columns(&lead)) };
        Self { lead, indent, ..Self::of_words(rest, style) }
    }

    /// Takes `words` for a part of a paragraph.
    pub fn of_words(words: &str, style: Style) -> Self {
        // A byte with no style is a mark, and is not shown.
        let mut styles = vec![Some(style); words.len()];
        for (event, range) in Parser::new(words).into_offset_iter() {
            let source = &words[range.clone()];
            // Underscores are left alone, since around a word they are mostly part of a name in code.
            let has_stars = source.starts_with('*') && !is_in_word_or_path(words, range.clone());
            match event {
                Event::Start(Tag::Strong) if has_stars => mark(&mut styles, range, 2, Style::bold),
                Event::Start(Tag::Emphasis) if has_stars => mark(&mut styles, range, 1, Style::italic),
                Event::Start(Tag::Link { .. }) => {
                    mark(&mut styles, range, 0, |style| style | Effects::UNDERLINE)
                }
                Event::Code(_) => {
                    let backticks = source.len() - source.trim_start_matches('`').len();
                    mark(&mut styles, range, backticks, |style| style.fg_color(CYAN.get_fg_color()));
                }
                _ => {}
            }
        }
        let shown = words.char_indices().filter(|(offset, _)| styles[*offset].is_some());
        let text = shown.map(|(_, character)| character).collect();
        Self {
            lead: String::new(),
            indent: String::new(),
            text,
            styles: styles.into_iter().flatten().collect(),
        }
    }

    pub fn columns(&self) -> usize {
        columns(&self.text)
    }

    /// Puts `label` and a colon before the text. Later rows are indented, so that the labels stand out.
    pub fn labelled(&self, label: &Self) -> Self {
        const COLON: &str = ": ";
        Self {
            lead: String::new(),
            indent: "  ".into(),
            text: format!("{}{COLON}{}", label.text, self.text),
            styles: [&label.styles[..], &[PLAIN; COLON.len()], &self.styles].concat(),
        }
    }

    pub fn rows(&self, width: usize) -> Vec<String> {
        // An indent that would leave the text no room is given up.
        let has_room = columns(&self.lead) < width / 2;
        let lead = if has_room { &self.lead } else { self.lead.trim_start() };
        let indent = if has_room { &self.indent } else { "" };

        let mut rows = Vec::new();
        let mut start = 0;
        for row in wrap(&self.text, width.saturating_sub(columns(lead).max(columns(indent)))) {
            let end = start + row.len();
            let before = if rows.is_empty() { lead } else { indent };
            rows.push(format!("{before}{}", self.paint_part(start..end)));
            // The space at which a row was broken is in neither row.
            start = end + usize::from(self.text[end..].starts_with(' '));
        }
        rows
    }

    fn paint_part(&self, part: Range<usize>) -> String {
        let mut painted = String::new();
        let mut start = part.start;
        for run in self.styles[part].chunk_by(|first, second| first == second) {
            painted += &paint(run[0], &self.text[start..start + run.len()]);
            start += run.len();
        }
        painted
    }
}

/// Whether the stars at the ends of `range`, which Markdown takes for emphasis, belong to a product such as `w*h*2` or
/// to a pattern such as `src/**/*.ts`. Only ASCII counts as a word here, since some scripts have no spaces between
/// theirs. The web app has the same rule in `text/stars.ts`.
fn is_in_word_or_path(words: &str, range: Range<usize>) -> bool {
    let is_word = |character: char| character.is_ascii_alphanumeric();
    let before = words[..range.start].trim_end_matches('*');
    let after = words[range.end..].trim_start_matches('*');
    let marked = &words[range];
    let inside = marked.trim_matches('*');

    // This is the second half of `**yes**/**no**`.
    let is_alternative = before.ends_with("*/") && marked.starts_with("**") && inside.starts_with(is_word);
    let follows_word = before.ends_with(is_word) || before.ends_with(['/', '.', '_', ')']);
    let precedes_word = after.strip_prefix('.').unwrap_or(after).starts_with(is_word);
    let is_whole_pattern = inside.starts_with(['/', '.']) && inside.ends_with(['/', '.']);
    (follows_word && !is_alternative) || precedes_word || is_whole_pattern
}

/// Hides `mark_bytes` at each end of `range`, and restyles what is between.
fn mark(styles: &mut [Option<Style>], range: Range<usize>, mark_bytes: usize, restyle: fn(Style) -> Style) {
    let inside = range.start + mark_bytes..range.end - mark_bytes;
    for offset in range {
        styles[offset] = if inside.contains(&offset) { styles[offset].map(restyle) } else { None };
    }
}

fn is_all(text: &str, character: char) -> bool {
    text.chars().all(|other| other == character)
}

fn is_list_number(word: &str) -> bool {
    word.strip_suffix(['.', ')']).is_some_and(|digits| digits.parse::<u16>().is_ok())
}
