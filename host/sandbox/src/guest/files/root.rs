//! Relative paths, for a guest that does not enter `/workspace` by itself.
//!
//! wasi-libc starts in `/` whatever the host says, so such a guest finds the workspace at `/` too.
//! Then `data/x` and `/data/x` reach the host as the same request. So a private mount gives way when
//! the workspace's folder of that name may be meant, and otherwise the outcome tells of writes to it.

use skillcell_workspace::{Access, Kind, Location, Mount, Transaction};

use super::Files;

/// How `/` is shared between the workspace and the private mounts.
pub(super) struct Root {
    /// The mounts that gave way.
    pub hidden: Vec<Mount>,
    wrote_data: bool,
}

impl Files {
    /// Puts the workspace at `/` as well. `scout` is a transaction to look around in, whose reads and
    /// denials are not the guest's.
    pub(crate) fn share_root(
        &mut self,
        mut scout: Transaction,
        access: &Access,
        has_argument: impl Fn(&dyn Fn(&str) -> bool) -> bool,
    ) {
        let globs: Vec<_> =
            access.read.iter().chain(&access.write).map(ToString::to_string).collect();
        let gives_way = |mount: &Mount| {
            let name = &mount.guest_path()[1..];
            let granted = |glob: &String| {
                let glob = glob.strip_prefix("/workspace/").unwrap_or(glob);
                glob.trim_start_matches("./").split('/').next() == Some(name)
            };
            let found = scout.stat(&Mount::Workspace.root(), name, true);
            found.is_ok_and(|(_, found)| found.kind == Kind::Folder)
                || globs.iter().any(granted)
                || has_argument(&|argument| leads_into(argument, name))
        };
        let hidden = self.private_mounts().filter(gives_way).collect();
        self.root = Some(Box::new(Root { hidden, wrote_data: false }));
    }

    pub(super) fn note_write(&mut self, at: &Location) {
        if let Some(root) = &mut self.root {
            root.wrote_data |= matches!(at.mount, Mount::Data(_));
        }
    }

    /// Tells of writes to a private mount, which the guest may have meant for the workspace.
    pub(crate) fn private_writes(&mut self) -> Option<String> {
        let wrote_data = self.root.as_ref()?.wrote_data;
        let left_files = self.transaction.list(&Mount::Tmp.root()).is_ok_and(|all| !all.is_empty());
        let notes = [
            (wrote_data, "data", "wrote to the skill's private `/data`"),
            (left_files, "tmp", "left files in its private `/tmp`, which are gone"),
        ];
        let notes = notes.into_iter().filter(|(happened, ..)| *happened).map(|(_, name, what)| {
            format!("it {what}; if it meant the workspace's `{name}/`, grant it `{name}/**`")
        });
        notes.reduce(|first, second| format!("{first}; {second}"))
    }
}

/// Whether `argument` is a relative path into the folder `name`, by itself or after `option=`.
fn leads_into(argument: &str, name: &str) -> bool {
    let after_option = argument.split_once('=').map(|(_, path)| path);
    [argument]
        .into_iter()
        .chain(after_option)
        .any(|path| path.trim_start_matches("./").split('/').next() == Some(name))
}
