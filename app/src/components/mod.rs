//! Pieces that several pages use.

mod changes;
mod dialog;
mod form;
mod icons;
mod labels;
mod ref_select;
mod status;
mod table;

pub use changes::{ChangeList, ConflictList};
pub use dialog::{ConfirmButton, Dialog, FormDialog};
pub use form::{Choice, Field, Form, MatchingRefs, QueryForm, SubjectField, text, words};
pub use icons::{Icon, Logo, Symbol};
pub use labels::{Breadcrumbs, CopyButton, Hash, KeyLink, RefLabel, Time, now};
pub use ref_select::RefSelect;
pub use status::{Empty, PageHeading, ProblemNote, TaskProblem, loaded, loaded_if_allowed};
pub use table::table;
