//! Imports run one way: each part of the library uses only those before it in [`LAYERS`]. Unit tests may use any.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use syn::visit::{self, Visit};
use syn::{Item, UseTree};

/// The modules of the library, the lowest first. `cli` is a program of its own on top of them all.
const LAYERS: &str = "error printable files parallel images features model detect track dataset render eval train explain video label scenes bench";

/// The first name of every path that starts at `crate::`, outside tests.
#[derive(Default)]
struct CratePaths(Vec<String>);

/// The names that follow directly in a `use`.
fn first_names(tree: &UseTree) -> Vec<String> {
    match tree {
        UseTree::Path(path) => vec![path.ident.to_string()],
        UseTree::Name(name) => vec![name.ident.to_string()],
        UseTree::Rename(rename) => vec![rename.ident.to_string()],
        UseTree::Group(group) => group.items.iter().flat_map(first_names).collect(),
        UseTree::Glob(_) => vec!["*".into()],
    }
}

/// The names that a `use` brings in.
fn last_names(tree: &UseTree) -> Vec<String> {
    match tree {
        UseTree::Path(path) => last_names(&path.tree),
        UseTree::Group(group) => group.items.iter().flat_map(last_names).collect(),
        other => first_names(other),
    }
}

impl Visit<'_> for CratePaths {
    fn visit_item_mod(&mut self, module: &syn::ItemMod) {
        if module.ident != "tests" {
            visit::visit_item_mod(self, module);
        }
    }

    fn visit_use_path(&mut self, path: &syn::UsePath) {
        if path.ident == "crate" {
            self.0.extend(first_names(&path.tree));
        }
    }

    fn visit_path(&mut self, path: &syn::Path) {
        if path.segments.len() > 1 && path.segments[0].ident == "crate" {
            self.0.push(path.segments[1].ident.to_string());
        }
        visit::visit_path(self, path);
    }
}

fn parse(path: &Path) -> syn::File {
    syn::parse_file(&fs::read_to_string(path).unwrap()).unwrap()
}

#[test]
fn no_module_imports_one_above_it() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut ranks = BTreeMap::from_iter(LAYERS.split(' ').map(String::from).zip(0..));
    // What the root re-exports has the rank of the module that it comes from.
    for item in parse(&source.join("lib.rs")).items {
        if let Item::Use(syn::ItemUse { tree: UseTree::Path(path), .. }) = item {
            let rank = ranks[&path.ident.to_string()];
            ranks.extend(last_names(&path.tree).into_iter().map(|name| (name, rank)));
        }
    }
    let mut imports = 0;
    let mut faults = Vec::new();
    for entry in walkdir::WalkDir::new(&source) {
        let path = entry.unwrap().into_path();
        let inside = path.strip_prefix(&source).unwrap().with_extension("");
        let parts = Vec::from_iter(inside.iter().map(|part| part.to_str().unwrap()));
        let is_rust = path.extension().is_some_and(|extension| extension == "rs");
        if !is_rust || parts.contains(&"tests") || ["lib", "main", "cli"].contains(&parts[0]) {
            continue;
        }
        let own = ranks[if parts[0] == "image" { "images" } else { parts[0] }];
        let mut used = CratePaths::default();
        used.visit_file(&parse(&path));
        imports += used.0.len();
        let upward = used.0.into_iter().filter(|name| ranks[name] > own);
        faults.extend(upward.map(|name| format!("{} uses {name}", inside.display())));
    }
    assert!(imports > 300, "only {imports} imports were seen");
    assert_eq!(faults, [""; 0]);
}
