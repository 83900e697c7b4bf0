//! Imports go one way: a directory of `src/` uses only the layers before it, and no files form a cycle.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

/// Each directory may import those of earlier layers.
const LAYERS: &[&[&str]] = &[
    &["number"],
    &["source"],
    &["isa"],
    &["syntax"],
    &["sim"],
    &["analysis"],
    &["check"],
    &["judge"],
    &["optimize"],
    &["debug"],
    &["format"],
    &["console"],
    &["tui", "lsp"],
    &["example"],
    &["cli"],
];

type ModulePath = Vec<String>;

/// The `use` declarations and `crate::` paths of a file, outside its unit tests.
#[derive(Default)]
struct Module {
    imports: Vec<ModulePath>,
    /// The absolute path of each name that a `pub use` declares.
    reexports: BTreeMap<String, ModulePath>,
}

fn read_modules(directory: &Path, prefix: &[String], modules: &mut BTreeMap<ModulePath, Module>) {
    for entry in fs::read_dir(directory).unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_stem().unwrap().to_str().unwrap().to_owned();
        let is_test_code = ["tests", "testing"].contains(&name.as_str());
        let module_path = if name == "mod" { prefix.to_vec() } else { [prefix, &[name]].concat() };
        if is_test_code {
            continue;
        } else if path.is_dir() {
            read_modules(&path, &module_path, modules);
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            let module = parse_module(&fs::read_to_string(&path).unwrap(), &module_path);
            modules.insert(module_path, module);
        }
    }
}

fn parse_module(text: &str, module_path: &[String]) -> Module {
    let text = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let code: Vec<&str> = text.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
    let mut module = Module::default();
    for item in code.join("\n").split(';') {
        let declaration = item.rsplit_once("use ").filter(|(before, _)| {
            let line_start = before.rsplit('\n').next().unwrap().trim();
            line_start.is_empty() || line_start.starts_with("pub")
        });
        if let Some((before, tree)) = declaration {
            for path in expand_use_tree(tree) {
                let path = make_absolute(path, module_path);
                if before.rsplit('\n').next().unwrap().starts_with("pub") {
                    module.reexports.insert(path.last().unwrap().clone(), path.clone());
                }
                module.imports.push(path);
            }
            continue;
        }
        for (before, after) in item.match_indices("crate::").map(|(index, _)| item.split_at(index)) {
            if !before.ends_with("(in ") {
                let end =
                    after.find(|c: char| !c.is_alphanumeric() && !"_:".contains(c)).unwrap_or(after.len());
                module.imports.push(after[..end].split("::").skip(1).map(str::to_owned).collect());
            }
        }
    }
    module
}

/// `a::{b, c::{d}}` gives `a::b` and `a::c::d`.
fn expand_use_tree(tree: &str) -> Vec<ModulePath> {
    let mut paths = Vec::new();
    let mut prefixes = vec![ModulePath::new()];
    for piece in tree.split_inclusive(['{', '}', ',']) {
        let text = piece.trim_end_matches(['{', '}', ',']).split(" as ").next().unwrap();
        let segments = text.split("::").map(str::trim).filter(|segment| !segment.is_empty());
        let prefix = prefixes.last().unwrap();
        let path: ModulePath = prefix.iter().cloned().chain(segments.map(str::to_owned)).collect();
        if piece.ends_with('{') {
            prefixes.push(path);
            continue;
        }
        if path.len() > prefix.len() {
            paths.push(path);
        }
        if piece.ends_with('}') {
            prefixes.pop();
        }
    }
    paths
}

/// A path into another crate is appended to `module_path`, so it resolves to the importing module.
fn make_absolute(path: ModulePath, module_path: &[String]) -> ModulePath {
    if path[0] == "crate" {
        return path[1..].to_vec();
    }
    let super_count = path.iter().take_while(|segment| *segment == "super").count();
    [&module_path[..module_path.len() - super_count], &path[super_count..]].concat()
}

/// The module that defines the item at `path`, following re-exports.
fn find_defining_module<'a>(
    path: &[String],
    modules: &'a BTreeMap<ModulePath, Module>,
) -> Option<&'a ModulePath> {
    let (module_path, module) =
        (1..=path.len()).rev().find_map(|length| modules.get_key_value(&path[..length]))?;
    match path.get(module_path.len()).and_then(|name| module.reexports.get(name)) {
        Some(target) if target.get(..path.len()) != Some(path) => find_defining_module(target, modules),
        _ => Some(module_path),
    }
}

fn build_import_graph() -> BTreeMap<ModulePath, BTreeSet<ModulePath>> {
    let mut modules = BTreeMap::new();
    read_modules(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), &[], &mut modules);
    modules.retain(|path, _| !["lib", "main", "internal"].contains(&path[0].as_str()));
    let list_imports = |path: &ModulePath, module: &Module| {
        let imports =
            module.imports.iter().filter(|import| !module.reexports.values().any(|other| other == *import));
        imports
            .filter_map(|import| find_defining_module(import, &modules))
            .filter(|to| *to != path)
            .cloned()
            .collect()
    };
    modules.iter().map(|(path, module)| (path.clone(), list_imports(path, module))).collect()
}

#[test]
fn directories_import_only_earlier_layers() {
    let get_layer =
        |path: &ModulePath| LAYERS.iter().position(|layer| layer.contains(&path[0].as_str())).unwrap();
    let graph = build_import_graph();
    let edges: Vec<_> =
        graph.iter().flat_map(|(from, imports)| imports.iter().map(move |to| (from, to))).collect();
    assert!(edges.len() > 500, "only {} imports were parsed", edges.len());
    let violations = edges.iter().filter(|(from, to)| from[0] != to[0] && get_layer(from) <= get_layer(to));
    let violations: Vec<_> =
        violations.map(|(from, to)| format!("{} -> {}", from.join("/"), to.join("/"))).collect();
    assert!(violations.is_empty(), "imports of a later layer:\n{}", violations.join("\n"));
}

#[test]
fn files_form_no_import_cycle() {
    let graph = build_import_graph();
    let is_reachable = |start: &ModulePath, target: &ModulePath| {
        let (mut visited, mut pending) = (BTreeSet::new(), vec![start]);
        while let Some(path) = pending.pop() {
            // A cycle across directories is a layer violation, which the other test reports.
            pending.extend(graph[path].iter().filter(|next| next[0] == start[0] && visited.insert(*next)));
        }
        visited.contains(target)
    };
    let edges = graph.iter().flat_map(|(from, imports)| imports.iter().map(move |to| (from, to)));
    let cycle_edges = edges.filter(|(from, to)| is_reachable(to, from));
    let cycle_edges: Vec<_> =
        cycle_edges.map(|(from, to)| format!("{} -> {}", from.join("/"), to.join("/"))).collect();
    assert!(cycle_edges.is_empty(), "imports on a cycle:\n{}", cycle_edges.join("\n"));
}
