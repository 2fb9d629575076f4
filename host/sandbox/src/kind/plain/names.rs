//! The names of a plain component's tools.

use std::collections::{HashMap, HashSet};

use skillcell_core::check_name;

use crate::NotOffered;

/// Leaves room in a tool's name for a number.
const MAX_STEM: usize = 58;

/// A function, as its component names it.
pub(super) struct Export {
    /// Such as `acme:shop/orders@1.0.0`, unless the world exports the function directly.
    pub interface: Option<String>,
    pub name: String,
}

impl Export {
    pub(super) fn not_offered(&self, reason: impl Into<String>) -> NotOffered {
        let name = match &self.interface {
            Some(interface) => format!("{interface:.60}#{:.60}", self.name),
            None => format!("{:.60}", self.name),
        };
        NotOffered { name, reason: reason.into() }
    }

    /// Its own name after `qualifiers` parts of its interface's: `get`, `orders_get`, `shop_orders_get`.
    fn qualified(&self, qualifiers: usize) -> String {
        let own = self.name.trim_start_matches("[static]").replace('.', "-");
        let parts = self.interface.iter().flat_map(|name| parts(name).take(qualifiers));
        parts.fold(own, |name, part| format!("{part}_{name}"))
    }
}

/// The parts of an interface's name, from its own back to its namespace.
pub(super) fn parts(interface: &str) -> impl Iterator<Item = &str> {
    interface.split_once('@').map_or(interface, |(name, _)| name).rsplit([':', '/'])
}

/// Gives each function the shortest name that no other could claim, and failing that a numbered one.
pub(super) fn assign(exports: &[&Export], reserved: Option<&str>) -> Vec<String> {
    let mut taken: HashSet<String> = reserved.into_iter().map(Into::into).collect();
    let mut names = vec![None; exports.len()];
    for qualifiers in 0..=3 {
        let candidates: Vec<_> =
            exports.iter().map(|export| export.qualified(qualifiers)).collect();
        let mut claims = HashMap::<_, usize>::new();
        candidates.iter().for_each(|candidate| *claims.entry(candidate).or_default() += 1);
        for (name, candidate) in names.iter_mut().zip(&candidates) {
            let free = name.is_none() && claims[candidate] == 1 && check_name(candidate).is_ok();
            if free && taken.insert(candidate.clone()) {
                *name = Some(candidate.clone());
            }
        }
    }
    let mut numbered = |export: &Export| {
        let stem = format!("{:.MAX_STEM$}", export.qualified(0));
        let stem = Some(stem.trim_end_matches('-')).filter(|stem| check_name(stem).is_ok());
        let mut names = (1..).map(|number| format!("{}_{number}", stem.unwrap_or("function")));
        names.find(|name| taken.insert(name.clone())).expect("numbers do not run out")
    };
    let named = names.into_iter().zip(exports);
    named.map(|(name, export)| name.unwrap_or_else(|| numbered(export))).collect()
}
