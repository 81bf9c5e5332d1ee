//! Pieces that several pages use.

mod changes;
mod dialog;
mod icons;
mod labels;
mod ref_select;
mod status;

pub use changes::{ChangeList, ConflictList};
pub use dialog::{ConfirmButton, Dialog};
pub use icons::{Icon, Logo, Symbol};
pub use labels::{Breadcrumbs, CopyButton, Hash, KeyLink, RefLabel, Time, now};
pub use ref_select::RefSelect;
pub use status::{Empty, PageHeading, ProblemNote, TaskProblem, loaded};
