//! Finds the circles among a crate's imports.

use std::collections::BTreeSet;
use std::fmt;

use super::resolve::Imports;

/// Sibling modules that all lead to each other. Circles that share a module are reported as one.
pub struct Circle {
    members: Vec<String>,
    /// The imports between the members.
    imports: Imports,
}

pub fn find(imports: &Imports) -> Vec<Circle> {
    let mut groups = BTreeSet::new();
    for import in imports.keys() {
        let module = import.importer.as_str();
        let mut members = reachable_from(imports, module);
        members.retain(|other| reachable_from(imports, other).contains(module));
        if !members.is_empty() {
            groups.insert(members);
        }
    }
    groups.iter().map(|members| Circle::new(members, imports)).collect()
}

/// Returns the modules that `start` imports, directly or through others.
fn reachable_from<'a>(imports: &'a Imports, start: &'a str) -> BTreeSet<&'a str> {
    let mut reached = BTreeSet::new();
    let mut to_visit = vec![start];
    while let Some(module) = to_visit.pop() {
        for import in imports.keys().filter(|import| import.importer == module) {
            let is_new = reached.insert(import.imported.as_str());
            if is_new {
                to_visit.push(&import.imported);
            }
        }
    }
    reached
}

impl Circle {
    fn new(members: &BTreeSet<&str>, all_imports: &Imports) -> Self {
        let members: Vec<String> = members.iter().map(|member| member.to_string()).collect();
        let mut imports = all_imports.clone();
        imports.retain(|import, _| members.contains(&import.importer) && members.contains(&import.imported));
        Self { members, imports }
    }
}

impl fmt::Display for Circle {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "a circle of imports between {}", self.members.join(", "))?;
        for (import, lines) in &self.imports {
            writeln!(out, "  {} imports {}", import.importer, import.imported)?;
            for (line, paths) in lines {
                let paths: Vec<_> = paths.iter().map(String::as_str).collect();
                writeln!(out, "    {}:{}: {}", line.file.display(), line.number, paths.join(", "))?;
            }
        }
        Ok(())
    }
}
