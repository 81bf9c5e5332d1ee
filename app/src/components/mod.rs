//! Pieces that several pages use.

mod cells;
mod changes;
mod conflicts;
mod dialog;
mod form;
mod icons;
mod labels;
mod ref_select;
mod status;
mod table;

pub use cells::{alignment, cell, column_headings};
pub use changes::ChangeList;
pub use conflicts::{ConflictChoices, ConflictList, Resolutions};
pub use dialog::{ConfirmButton, Dialog, FormDialog};
pub use form::{Choice, Field, Form, MatchingRefs, QueryForm, SubjectField, text, words};
pub use icons::{Icon, Logo, Symbol};
pub use labels::{Breadcrumbs, CopyButton, Hash, KeyLink, RefLabel, Time, now};
pub use ref_select::RefSelect;
pub use status::{Empty, PageHeading, ProblemNote, TaskProblem, loaded, loaded_if_allowed};
pub use table::table;
