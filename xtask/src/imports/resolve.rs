//! Follows each path that a module mentions, to see whether it leads into a sibling.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use super::modules::{Mention, Module, ModulePath, Modules};

/// The lines by which each module imports each of its siblings.
pub type Imports = BTreeMap<Import, Lines>;
/// The paths that are mentioned on each line.
pub type Lines = BTreeMap<Line, BTreeSet<String>>;

/// Two modules with the same parent, of which one imports the other.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Import {
    pub importer: String,
    pub imported: String,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Line {
    pub file: PathBuf,
    pub number: usize,
}

pub fn sibling_imports(modules: &Modules) -> Imports {
    let mut imports = Imports::new();
    for (path, module) in modules {
        for mention in &module.mentions {
            if let Some(import) = import_made_by(modules, path, module, mention) {
                let line = Line { file: module.file.clone(), number: mention.line };
                let lines = imports.entry(import).or_default();
                lines.entry(line).or_default().insert(mention.segments.join("::"));
            }
        }
    }
    imports
}

fn import_made_by(modules: &Modules, path: &[String], module: &Module, mention: &Mention) -> Option<Import> {
    if !mention.is_in_use {
        let first = mention.segments.first()?;
        let is_variable = mention.segments.len() == 1 && module.variables.contains(first);
        if is_variable {
            return None;
        }
        // Where a `use` has made the import, that one line says enough.
        if let Some(used) = module.imported.get(first)
            && follow(modules, path, used, true).is_some()
        {
            return None;
        }
    }
    follow(modules, path, &mention.segments, mention.is_in_use)
}

/// Returns the import that `segments` make when they are written in the module `from`.
fn follow(modules: &Modules, from: &[String], segments: &[String], is_in_use: bool) -> Option<Import> {
    let mut walk = Walk { modules, entered: Vec::new(), open_lookups: Vec::new() };
    walk.resolve(from, segments, is_in_use);

    // The first module that is no ancestor of `from` decides. What it re-exports is its own import.
    let target = walk.entered.iter().find(|entered| !from.starts_with(entered))?;
    let fork = from.iter().zip(target).position(|(ours, theirs)| ours != theirs)?;
    Some(Import { importer: from[..=fork].join("::"), imported: target[..=fork].join("::") })
}

enum Meaning {
    Module(ModulePath),
    /// Any other item, or anything in another crate.
    Item,
}

#[derive(PartialEq)]
struct Lookup {
    module: ModulePath,
    name: String,
}

/// The resolution of one path, with the re-exports that it leads through.
struct Walk<'a> {
    modules: &'a Modules,
    /// The modules that the path has led into, in order.
    entered: Vec<ModulePath>,
    /// The lookups that are under way. Globs can lead back to one, which must not be begun again.
    open_lookups: Vec<Lookup>,
}

impl Walk<'_> {
    /// Only a `use` can end in a module. Elsewhere the last segment is an item, even if a module has its name.
    fn resolve(&mut self, from: &[String], segments: &[String], is_in_use: bool) -> Meaning {
        let mut current = from.to_vec();
        for (index, segment) in segments.iter().enumerate() {
            match segment.as_str() {
                "crate" => current.clear(),
                "super" => current.truncate(current.len().saturating_sub(1)),
                "self" => {}
                name => {
                    let may_be_module = is_in_use || index + 1 < segments.len();
                    match self.look_up(&current, name, may_be_module) {
                        Some(Meaning::Module(module)) => current = module,
                        Some(Meaning::Item) | None => return Meaning::Item,
                    }
                }
            }
        }
        Meaning::Module(current)
    }

    fn look_up(&mut self, path: &[String], name: &str, may_be_module: bool) -> Option<Meaning> {
        let mut child = path.to_vec();
        child.push(name.into());
        if may_be_module && self.modules.contains_key(&child) {
            self.entered.push(child.clone());
            return Some(Meaning::Module(child));
        }
        let module = &self.modules[path];
        if module.defined.contains(name) {
            return Some(Meaning::Item);
        }
        let lookup = Lookup { module: path.to_vec(), name: name.into() };
        if self.open_lookups.contains(&lookup) {
            return None;
        }
        self.open_lookups.push(lookup);
        let meaning = match module.imported.get(name) {
            Some(segments) => Some(self.resolve(path, segments, may_be_module)),
            None => self.look_up_in_globs(path, name, may_be_module),
        };
        self.open_lookups.pop();
        meaning
    }

    fn look_up_in_globs(&mut self, path: &[String], name: &str, may_be_module: bool) -> Option<Meaning> {
        for glob in &self.modules[path].globs {
            let entered_before = self.entered.len();
            if let Meaning::Module(source) = self.resolve(path, glob, true)
                && (path.starts_with(&source) || !self.modules[&source].privately_imported.contains(name))
                && let Some(meaning) = self.look_up(&source, name, may_be_module)
            {
                return Some(meaning);
            }
            // The name does not come from this glob, so the path does not lead through its modules.
            self.entered.truncate(entered_before);
        }
        None
    }
}
