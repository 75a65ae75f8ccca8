//! The task list, which the model changes through tools.

use abide_core::agent::Observation;
use abide_core::model::{Todo, TodoState};
use serde::Deserialize;
use serde_json::Value;

use crate::json::Lenient;

/// Returns what a call does to the task list if it succeeds.
pub(super) fn change_by(tool: &str, input: &Value) -> Option<Observation> {
    let id = input["taskId"].text().to_owned();
    match tool {
        "TaskUpdate" if input["status"] == "deleted" => Some(Observation::TodoRemoved { id }),
        "TaskCreate" | "TaskUpdate" => {
            Some(Observation::TodoChanged { id, title: input["subject"].string(), state: state_of(input) })
        }
        "TodoWrite" => {
            let mut todos = Vec::new();
            for (index, todo) in input["todos"].list().iter().enumerate() {
                todos.push(Todo {
                    id: (index + 1).to_string(),
                    title: todo["content"].text().into(),
                    state: state_of(todo).unwrap_or(TodoState::Pending),
                });
            }
            Some(Observation::Todos(todos))
        }
        _ => None,
    }
}

fn state_of(todo: &Value) -> Option<TodoState> {
    TodoState::deserialize(&todo["status"]).ok()
}

/// A new task gets its id only with the result of the call that made it.
pub(super) fn with_id_from_result(mut change: Observation, result: &Value) -> Observation {
    if let Observation::TodoChanged { id, .. } = &mut change
        && let Some(given_id) = result["task"]["id"].string()
    {
        *id = given_id;
    }
    change
}
