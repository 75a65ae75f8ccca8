//! What a code review has found. The model reports that through a tool, for the terminal to lay out.

use serde_json::Value;

use crate::json::Lenient;

pub(super) const TOOL: &str = "ReportFindings";

/// Takes the details of the tool's result, and returns them as a message.
pub(super) fn as_message(report: &Value) -> String {
    let findings: Vec<String> = report["findings"].list().iter().map(as_list_item).collect();
    if findings.is_empty() { "The review found nothing.".into() } else { findings.join("\n") }
}

fn as_list_item(finding: &Value) -> String {
    let mut place = finding["file"].text().to_owned();
    if let Some(line) = finding["line"].as_u64() {
        place += &format!(":{line}");
    }
    let mut item = format!("- `{place}`");
    let label_fields = ["severity", "category", "verdict", "outcome"];
    let labels: Vec<&str> = label_fields.iter().filter_map(|field| finding[field].as_str()).collect();
    if !labels.is_empty() {
        item += &format!(" ({})", labels.join(", ").replace('_', " ").to_lowercase());
    }
    format!("{item}: {}\n  {}", finding["summary"].text(), finding["failure_scenario"].text())
}
