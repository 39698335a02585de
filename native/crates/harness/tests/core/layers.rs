//! The core can be read from the bottom up: no two modules with the same parent need each other,
//! directly or through others.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

type Module = Vec<String>;

#[test]
fn the_cores_modules_form_no_circle() {
    let mut sources = BTreeMap::new();
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../core/src");
    read(&root, &[], &mut sources);
    let mut uses = BTreeSet::new();
    for (user, code) in &sources {
        for path in code
            .match_indices("crate::")
            .chain(code.match_indices("super::"))
        {
            if code[..path.0].ends_with("::") {
                continue;
            }
            for named in expand(&mut &code[path.0..]) {
                let used = resolve(user, &named, &sources);
                let shared = user.iter().zip(&used).take_while(|(a, b)| a == b).count();
                if let (Some(from), Some(to)) = (user.get(..=shared), used.get(..=shared)) {
                    uses.insert((from.join("::"), to.join("::")));
                }
            }
        }
    }
    assert!(uses.contains(&("protocol::cover".into(), "protocol::pending".into())));
    assert!(uses.contains(&("ledger::model".into(), "ledger::keys".into())));

    // A use is on no circle if nothing leads to it or from it.
    for _ in 0..sources.len() {
        let (users, used): (BTreeSet<_>, BTreeSet<_>) = uses.iter().cloned().unzip();
        uses.retain(|(from, to)| used.contains(from) && users.contains(to));
    }
    assert!(uses.is_empty(), "these uses form a circle: {uses:?}");
}

/// Each module's code, without comments and unit tests.
fn read(folder: &Path, module: &[String], sources: &mut BTreeMap<Module, String>) {
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        let mut module = module.to_vec();
        let name = path.file_stem().unwrap().to_str().unwrap();
        module.extend((name != "mod" && name != "lib").then(|| name.into()));
        if path.is_dir() {
            read(&path, &module, sources);
        } else {
            let text = fs::read_to_string(&path).unwrap();
            let lines = text.lines().take_while(|line| *line != "#[cfg(test)]");
            let code = lines.map(|line| line.split("//").next().unwrap());
            sources.insert(module, code.collect::<Vec<_>>().join("\n"));
        }
    }
}

/// Takes a path such as `a::{b, c::d}` off the text, and gives each path that it stands for.
fn expand(text: &mut &str) -> Vec<Module> {
    let mut paths = Vec::new();
    if let Some(rest) = text.strip_prefix('{') {
        *text = rest.trim_start();
        while !text.starts_with('}') {
            paths.extend(expand(text));
            let end = text.find([',', '}']).unwrap();
            *text = text[end..].trim_start_matches(',').trim_start();
        }
        *text = &text[1..];
        return paths;
    }
    let end = text.find(|it: char| !it.is_alphanumeric() && it != '_');
    let (name, rest) = text.split_at(end.unwrap());
    *text = rest.strip_prefix("::").unwrap_or(rest);
    paths = if rest.starts_with("::") {
        expand(text)
    } else {
        vec![vec![]]
    };
    paths
        .iter_mut()
        .for_each(|path| path.insert(0, name.into()));
    paths
}

/// The module that defines what `path` names in `user`, behind any `use` that passes it on.
fn resolve(user: &[String], path: &[String], sources: &BTreeMap<Module, String>) -> Module {
    let mut module = user.to_vec();
    for name in path {
        let child = [&module[..], std::slice::from_ref(name)].concat();
        match name.as_str() {
            "crate" => module.clear(),
            "super" => drop(module.pop()),
            _ if sources.contains_key(&child) => module = child,
            _ => {
                let imports = sources[&module].split("use ").skip(1);
                let mut imports = imports.flat_map(|mut text| expand(&mut text));
                return match imports.find(|it| it.len() > 1 && it.last() == Some(name)) {
                    Some(import) if import[0] != "alloc" && import[0] != "core" => {
                        resolve(&module, &import[..import.len() - 1], sources)
                    }
                    _ => module,
                };
            }
        }
    }
    module
}
