//! Pieces that several pages use.

mod button;
mod cells;
mod conflicts;
mod dialog;
mod finder;
mod form;
mod icons;
mod labels;
mod loading;
mod moved;
mod ref_picker;
mod status;
mod table;

pub use button::Button;
pub use cells::{MAX_COLUMNS, alignment, cell, column_heading, grid, result_grid};
pub use conflicts::{ConflictChoices, ConflictList, Resolutions};
pub use dialog::{ConfirmButton, Dialog, DialogActions, FormDialog};
pub use finder::{Finder, Suggestion, Suggestions};
pub use form::{Choice, Field, Form, MatchingRefs, QueryForm, SubjectField, text, words};
pub use icons::{Icon, Logo, Symbol};
pub use labels::{
    Breadcrumbs, Clock, CopyButton, Hash, KeyLink, RefLabel, Time, code_block, now, relative,
};
pub use loading::{loaded, loaded_both, loaded_if_allowed, loaded_later, waiting};
pub use moved::MoveWatch;
pub use ref_picker::{RefPicker, suggest_commit, suggest_refs};
pub use status::{
    Empty, PageHeading, ProblemNote, TaskProblem, heading, next_page, nothing, tabs, warning,
};
pub use table::{Cell, copyable_fact, fact, facts, figure, figures, listing, table};
