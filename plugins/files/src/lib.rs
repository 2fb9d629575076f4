//! The bundled `files` skill: what an agent does to files every day.
//!
//! The host lands a call's writes together or not at all, so no tool here stages a copy or cleans
//! up after a failure.

mod change;
mod edit;
mod find;
mod read;

skillcell_sdk::skill! {
    tools: [
        read::read,
        change::write,
        edit::edit,
        change::r#move,
        change::delete,
        find::list,
        find::glob,
    ],
    wants: { write: ["**"] },
}
