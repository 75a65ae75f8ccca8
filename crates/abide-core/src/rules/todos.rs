//! The agent's task list.

use super::Step;
use crate::stored::{Author, Body, Event, Item, Todo, TodoState};

impl Step<'_> {
    pub(super) fn todo_changed(&mut self, id: String, title: Option<String>, state: Option<TodoState>) {
        let mut todos = self.thread.todos.clone();
        if let Some(todo) = todos.iter_mut().find(|todo| todo.id == id) {
            if let Some(state) = state {
                todo.state = state;
            }
            if let Some(title) = title {
                todo.title = title;
            }
        } else if let Some(title) = title {
            // The first task after a finished list starts a new one.
            if todos.iter().all(|todo| todo.state == TodoState::Completed) {
                todos.clear();
            }
            todos.push(Todo { id, title, state: state.unwrap_or(TodoState::Pending) });
        }
        self.set_todos(todos);
    }

    pub(super) fn todo_removed(&mut self, id: &str) {
        let mut todos = self.thread.todos.clone();
        todos.retain(|todo| todo.id != id);
        self.set_todos(todos);
    }

    /// A turn shows the task list once, as it last stood.
    pub(super) fn set_todos(&mut self, todos: Vec<Todo>) {
        if todos == self.thread.todos {
            return;
        }
        self.emit(Event::TodosChanged(todos.clone()));
        if let Some(turn) = &self.thread.work.turn
            && let Some(id) = turn.todos
            && let Some(item) = self.past.item(id)
        {
            self.emit(Event::ItemRevised(Item { body: Body::Todos(todos), ..item }));
        } else {
            self.add_item(Author::Agent, Body::Todos(todos));
        }
    }
}
