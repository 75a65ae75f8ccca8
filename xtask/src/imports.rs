//! Checks that no circle of imports exists between sibling modules.
//!
//! A module imports its sibling `a` when it, or a module inside it, names something in `a`: as `crate::a::X`,
//! as `super::a::X`, or by a name that an ancestor re-exports from `a`. An item that an ancestor defines
//! itself is no import. Only `src` is read, and code under `#[cfg(test)]` is left out.

mod circles;
mod modules;
mod resolve;

use std::fs;
use std::path::{Path, PathBuf};

use self::circles::Circle;
use crate::Result;

pub fn check() -> Result {
    let mut count = 0;
    for package in sorted_entries(Path::new("crates"))? {
        for root in crate_roots(&package)? {
            for circle in find_circles(&root)? {
                eprintln!("{}: {circle}", root.display());
                count += 1;
            }
        }
    }
    if count > 0 {
        return Err(format!("circles of imports between sibling modules: {count}").into());
    }
    eprintln!("There is no circle of imports between sibling modules.");
    Ok(())
}

fn find_circles(crate_root: &Path) -> Result<Vec<Circle>> {
    let modules = modules::read_crate(crate_root)?;
    Ok(circles::find(&resolve::sibling_imports(&modules)))
}

/// Returns the root files of a package's library and binaries.
fn crate_roots(package: &Path) -> Result<Vec<PathBuf>> {
    let mut roots = vec![package.join("src/lib.rs"), package.join("src/main.rs")];
    let binaries = package.join("src/bin");
    if binaries.is_dir() {
        for binary in sorted_entries(&binaries)? {
            roots.push(if binary.is_dir() { binary.join("main.rs") } else { binary });
        }
    }
    roots.retain(|root| root.is_file());
    Ok(roots)
}

fn sorted_entries(dir: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for entry in fs::read_dir(dir)? {
        paths.push(entry?.path());
    }
    paths.sort();
    Ok(paths)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns what is printed for a crate that is made of `files`, each a path and its text.
    fn report(files: &[(&str, &str)]) -> String {
        let dir = tempfile::tempdir().unwrap();
        for (name, text) in files {
            let path = dir.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        let circles = find_circles(&dir.path().join("lib.rs")).unwrap();
        let printed: String = circles.iter().map(Circle::to_string).collect();
        printed.replace(&format!("{}/", dir.path().display()), "")
    }

    /// In this crate `a` imports `b`, so there is a circle exactly if `b` imports `a`.
    fn closes_a_circle(text_of_b: &str) -> bool {
        let root = "
            mod a; mod b;
            pub use a::{Exported, Other as Renamed, exported};
            pub use self::a::inner::*;
            use std::fmt::Display;
            pub struct Own;";
        let a = "
            use crate::b::B;
            pub struct X; pub struct Exported; pub struct Other; pub fn exported() {}
            pub mod inner { pub struct Globbed; }";
        !report(&[("lib.rs", root), ("a.rs", a), ("b.rs", text_of_b)]).is_empty()
    }

    #[test]
    fn every_way_to_name_a_sibling_is_an_import() {
        for text in [
            "use crate::a::X;",
            "use super::a::X;",
            "use crate::a;",
            "use crate::{Own, a::{self as first}};",
            "use crate::a::*;",
            "use crate::Exported;",
            "use super::Renamed;",
            "use super::Globbed;",
            "use super::*; fn f(_: Exported) {}",
            "use super::*; fn f(_: a::X) {}",
            "use crate as root; fn f(_: root::a::X) {}",
            "fn f() { use crate::a::X; }",
            "fn f() { crate::exported() }",
            "fn f() { println!(\"{:?}\", (1, crate::a::X)) }",
            "mod child { impl super::super::a::X {} }",
        ] {
            assert!(closes_a_circle(text), "{text}");
        }
    }

    #[test]
    fn the_parents_own_items_other_crates_and_tests_are_no_imports() {
        for text in [
            "use crate::Own;",
            "use super::Display;",
            "use other::a::X; fn f(_: ::a::X) {}",
            "use super::*; fn f(a: Own, exported: u8) -> u8 { dbg!(a, exported); exported }",
            "use super::*; struct Exported; fn f(_: Exported) {}",
            "mod a { pub struct X; } use self::a::X;",
            "/// See [`crate::a::X`].\nstruct B;",
            "#[cfg(test)] mod tests { use crate::a::X; }",
        ] {
            assert!(!closes_a_circle(text), "{text}");
        }
    }

    #[test]
    fn a_glob_does_not_pass_on_what_a_module_imports_for_itself() {
        let printed = report(&[
            ("lib.rs", "mod a; mod b; mod c; pub use a::*; pub use b::*; pub use c::*;"),
            ("a.rs", "use super::{B, C};"),
            ("b.rs", "use super::C; pub struct B;"),
            ("c.rs", "pub struct C;"),
        ]);
        assert_eq!(printed, "");
    }

    #[test]
    fn a_circle_is_printed_with_its_lines_and_without_the_modules_that_only_use_it() {
        let printed = report(&[
            ("lib.rs", "mod outer;"),
            ("outer/mod.rs", "mod a; mod b; mod c; mod user;"),
            ("outer/a.rs", "use super::b::{B, D};\nfn f(_: B) {}"),
            ("outer/b.rs", "mod deep;"),
            ("outer/b/deep.rs", "\nuse crate::outer::c::C;"),
            ("outer/c.rs", "fn f() {\n    super::a::f();\n}"),
            ("outer/user.rs", "use super::a::A;"),
        ]);
        let expected = "\
a circle of imports between outer::a, outer::b, outer::c
  outer::a imports outer::b
    outer/a.rs:1: super::b::B, super::b::D
  outer::b imports outer::c
    outer/b/deep.rs:2: crate::outer::c::C
  outer::c imports outer::a
    outer/c.rs:2: super::a::f
";
        assert_eq!(printed, expected);
    }
}
