//! The message that gives a model the user's answers to questions that it did not wait for.

use super::quote::quote;
use crate::stored::Question;

/// This is enough of a question to know it by.
const QUESTION_CHARS: usize = 500;

pub(crate) fn answers_message(questions: &[Question], answers: &[String]) -> String {
    let mut paragraphs = Vec::new();
    for (question, answer) in questions.iter().zip(answers) {
        paragraphs.push(quote(&question.text, QUESTION_CHARS));
        paragraphs.push(answer.clone());
    }
    paragraphs.join("\n\n")
}
