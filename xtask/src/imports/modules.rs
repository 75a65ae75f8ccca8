//! Reads a crate's modules, and notes the names that each defines, imports and mentions.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use proc_macro2::{Ident, TokenStream, TokenTree};
use syn::visit::{self, Visit};
use syn::{Attribute, Item, ItemMod, Meta, UseTree};

use crate::Result;

/// The names that lead from the crate's root to a module. The root's path is empty.
pub type ModulePath = Vec<String>;
pub type Modules = BTreeMap<ModulePath, Module>;

#[derive(Default)]
pub struct Module {
    pub file: PathBuf,
    /// The names of its own items, apart from modules.
    pub defined: BTreeSet<String>,
    /// The path behind each name that a `use` brings in.
    pub imported: BTreeMap<String, Vec<String>>,
    /// Those of the names that a plain `use` brings in, which only this module and those inside it can see.
    pub privately_imported: BTreeSet<String>,
    /// The path before the star in each `use path::*`.
    pub globs: Vec<Vec<String>>,
    /// The variables and parameters of all its functions.
    pub variables: BTreeSet<String>,
    pub mentions: Vec<Mention>,
}

/// A path as it is written in the source.
pub struct Mention {
    pub segments: Vec<String>,
    pub line: usize,
    pub is_in_use: bool,
}

pub fn read_crate(root: &Path) -> Result<Modules> {
    let mut modules = Modules::new();
    let dir = root.parent().ok_or("a crate's root has to be a file")?;
    read_module(&mut modules, &[], root, dir, &parse(root)?)?;
    Ok(modules)
}

fn parse(file: &Path) -> Result<Vec<Item>> {
    let text =
        fs::read_to_string(file).map_err(|error| format!("cannot read {}: {error}", file.display()))?;
    match syn::parse_file(&text) {
        Ok(parsed) => Ok(parsed.items),
        Err(error) => Err(format!("{}:{}: {error}", file.display(), error.span().start().line).into()),
    }
}

/// Adds the module at `path` and all inside it. Its `items` are from `file`, and its children's files are in `dir`.
fn read_module(modules: &mut Modules, path: &[String], file: &Path, dir: &Path, items: &[Item]) -> Result {
    let mut module = Module { file: file.into(), ..Module::default() };
    for item in items {
        if is_for_tests(attributes(item)) {
            continue;
        }
        if let Item::Mod(child) = item {
            read_child(modules, path, file, dir, child)?;
        } else {
            module.add_names(item);
            module.visit_item(item);
        }
    }
    modules.insert(path.to_vec(), module);
    Ok(())
}

fn read_child(modules: &mut Modules, parent: &[String], file: &Path, dir: &Path, child: &ItemMod) -> Result {
    let name = child.ident.to_string();
    let child_dir = dir.join(name.trim_start_matches("r#"));
    let mut path = parent.to_vec();
    path.push(name);
    if let Some((_brace, items)) = &child.content {
        return read_module(modules, &path, file, &child_dir, items);
    }
    let mut child_file = child_dir.with_extension("rs");
    if child_dir.join("mod.rs").is_file() {
        child_file = child_dir.join("mod.rs");
    }
    read_module(modules, &path, &child_file, &child_dir, &parse(&child_file)?)
}

fn attributes(item: &Item) -> &[Attribute] {
    match item {
        Item::Const(item) => &item.attrs,
        Item::Enum(item) => &item.attrs,
        Item::Fn(item) => &item.attrs,
        Item::Impl(item) => &item.attrs,
        Item::Macro(item) => &item.attrs,
        Item::Mod(item) => &item.attrs,
        Item::Static(item) => &item.attrs,
        Item::Struct(item) => &item.attrs,
        Item::Trait(item) => &item.attrs,
        Item::Type(item) => &item.attrs,
        Item::Use(item) => &item.attrs,
        _ => &[],
    }
}

fn is_for_tests(attributes: &[Attribute]) -> bool {
    attributes.iter().any(|attribute| match &attribute.meta {
        Meta::List(list) => list.path.is_ident("cfg") && list.tokens.to_string() == "test",
        _ => false,
    })
}

fn defined_name(item: &Item) -> Option<&Ident> {
    match item {
        Item::Const(item) => Some(&item.ident),
        Item::Enum(item) => Some(&item.ident),
        Item::Fn(item) => Some(&item.sig.ident),
        Item::Macro(item) => item.ident.as_ref(),
        Item::Static(item) => Some(&item.ident),
        Item::Struct(item) => Some(&item.ident),
        Item::Trait(item) => Some(&item.ident),
        Item::Type(item) => Some(&item.ident),
        Item::Union(item) => Some(&item.ident),
        _ => None,
    }
}

/// One of the paths that a `use` lists.
struct UsedPath {
    segments: Vec<String>,
    /// The name that it goes by. A glob has none.
    name: Option<String>,
    line: usize,
}

fn flatten_use(prefix: &[String], tree: &UseTree) -> Vec<UsedPath> {
    let mut segments = prefix.to_vec();
    let (last, rename) = match tree {
        UseTree::Path(path) => {
            segments.push(path.ident.to_string());
            return flatten_use(&segments, &path.tree);
        }
        UseTree::Group(group) => {
            return group.items.iter().flat_map(|tree| flatten_use(prefix, tree)).collect();
        }
        UseTree::Glob(glob) => {
            return vec![UsedPath { segments, name: None, line: glob.star_token.span.start().line }];
        }
        UseTree::Name(name) => (&name.ident, None),
        UseTree::Rename(rename) => (&rename.ident, Some(rename.rename.to_string())),
    };
    if last != "self" {
        segments.push(last.to_string());
    }
    let name = rename.or(segments.last().cloned());
    vec![UsedPath { segments, name, line: last.span().start().line }]
}

impl Module {
    fn add_names(&mut self, item: &Item) {
        if let Some(name) = defined_name(item) {
            self.defined.insert(name.to_string());
        }
        let Item::Use(item) = item else { return };
        for used in flatten_use(&[], &item.tree) {
            if let Some(name) = used.name {
                if matches!(item.vis, syn::Visibility::Inherited) {
                    self.privately_imported.insert(name.clone());
                }
                self.imported.insert(name, used.segments);
            } else {
                self.globs.push(used.segments);
            }
        }
    }

    fn add_mention(&mut self, idents: &[&Ident]) {
        let Some(first) = idents.first() else { return };
        let segments = idents.iter().map(|ident| ident.to_string()).collect();
        self.mentions.push(Mention { segments, line: first.span().start().line, is_in_use: false });
    }
}

impl<'ast> Visit<'ast> for Module {
    fn visit_item_use(&mut self, item: &'ast syn::ItemUse) {
        if item.leading_colon.is_some() {
            return;
        }
        for used in flatten_use(&[], &item.tree) {
            self.mentions.push(Mention { segments: used.segments, line: used.line, is_in_use: true });
        }
    }

    fn visit_path(&mut self, path: &'ast syn::Path) {
        if path.leading_colon.is_none() {
            let idents: Vec<_> = path.segments.iter().map(|segment| &segment.ident).collect();
            self.add_mention(&idents);
        }
        visit::visit_path(self, path);
    }

    fn visit_pat_ident(&mut self, pattern: &'ast syn::PatIdent) {
        self.variables.insert(pattern.ident.to_string());
        visit::visit_pat_ident(self, pattern);
    }

    /// The arguments of macros and attributes are not parsed, so any `a::b::c` in them is taken for a path.
    fn visit_token_stream(&mut self, stream: &TokenStream) {
        let tokens: Vec<TokenTree> = stream.clone().into_iter().collect();
        let mut rest = tokens.as_slice();
        while !rest.is_empty() {
            rest = match rest {
                [TokenTree::Group(group), after @ ..] => {
                    self.visit_token_stream(&group.stream());
                    after
                }
                [TokenTree::Ident(_), ..] => {
                    let (idents, after) = split_off_path(rest);
                    // A lone word may as well be a field, a method or a keyword of the macro's own.
                    if idents.len() > 1 || idents[0].to_string().starts_with(char::is_uppercase) {
                        self.add_mention(&idents);
                    }
                    after
                }
                _ => &rest[1..],
            };
        }
    }
}

/// Returns the segments of the path that `tokens` start with, and the tokens after it.
fn split_off_path(mut tokens: &[TokenTree]) -> (Vec<&Ident>, &[TokenTree]) {
    let mut idents = Vec::new();
    while let [TokenTree::Ident(ident), after @ ..] = tokens {
        idents.push(ident);
        match after {
            [first, second, next @ ..] if is_colon(first) && is_colon(second) => tokens = next,
            _ => return (idents, after),
        }
    }
    (idents, tokens)
}

fn is_colon(token: &TokenTree) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == ':')
}
