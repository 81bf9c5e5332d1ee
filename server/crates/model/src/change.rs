//! Differences between two states of the catalog, and why one may not apply.

use std::fmt;

use crate::{Content, ContentKind, Key};

word_enum! {
    ChangeKind, "change", {
        Added => "added",
        Modified => "modified",
        Removed => "removed",
    }
}

word_enum! {
    ConflictKind, "conflict", {
        // A commit found something other than what its writer had read.
        KeyExists => "key_exists",
        KeyMissing => "key_missing",
        KindDiffers => "kind_differs",
        IdDiffers => "id_differs",
        ValueDiffers => "value_differs",
        // The two sides of a merge disagree.
        BothAdded => "both_added",
        BothChanged => "both_changed",
        RemovedAndChanged => "removed_and_changed",
        MovedApart => "moved_apart",
        HalfRenamed => "half_renamed",
        // The result would not be a valid catalog.
        NamespaceAbsent => "namespace_absent",
        NotANamespace => "not_a_namespace",
        NamespaceNotEmpty => "namespace_not_empty",
        DuplicateId => "duplicate_id",
    }
}

api_types! {
    /// One key, before and after. `None` means that the key is absent.
    pub struct Change {
        pub key: Key,
        pub before: Option<Content>,
        pub after: Option<Content>,
    }

    #[derive(Copy, Default)]
    pub struct ChangeCounts {
        pub added: u64,
        pub modified: u64,
        pub removed: u64,
    }

    #[derive(PartialOrd, Ord)]
    pub struct Conflict {
        pub key: Key,
        pub kind: ConflictKind,
        /// What a look at the table has shown.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub cause: Option<String>,
    }
}

impl Change {
    pub fn kind(&self) -> ChangeKind {
        match (&self.before, &self.after) {
            (None, _) => ChangeKind::Added,
            (_, None) => ChangeKind::Removed,
            _ => ChangeKind::Modified,
        }
    }

    /// What the key is afterwards, or what it was if it is removed.
    pub fn content_kind(&self) -> ContentKind {
        self.after.as_ref().or(self.before.as_ref()).map_or(ContentKind::Other, Content::kind)
    }

    /// Whether the two values differ only in what `Content::same` overlooks.
    pub fn is_cosmetic(&self) -> bool {
        Content::same(self.before.as_ref(), self.after.as_ref())
    }

    /// Whether nothing but a namespace is involved, before or after.
    pub fn is_namespace(&self) -> bool {
        self.before.iter().chain(&self.after).all(Content::is_namespace)
    }
}

impl ChangeCounts {
    pub fn of(changes: &[Change]) -> Self {
        let count = |kind| changes.iter().filter(|change| change.kind() == kind).count() as u64;
        Self {
            added: count(ChangeKind::Added),
            modified: count(ChangeKind::Modified),
            removed: count(ChangeKind::Removed),
        }
    }
}

impl ConflictKind {
    fn explanation(self) -> &'static str {
        match self {
            Self::KeyExists => "already exists",
            Self::KeyMissing => "does not exist",
            Self::KindDiffers => "has become another kind of content",
            Self::IdDiffers => "has been dropped and created again",
            Self::ValueDiffers => "has changed since it was read",
            Self::BothAdded => "was created on both sides",
            Self::BothChanged => "was changed on both sides",
            Self::RemovedAndChanged => {
                "was dropped or renamed on one side and changed on the other"
            }
            Self::MovedApart => "was renamed on one side, and dropped or renamed on the other",
            Self::HalfRenamed => {
                "would be lost, because it was renamed and its new name is left out"
            }
            Self::NamespaceAbsent => "is needed as a namespace but does not exist",
            Self::NotANamespace => "is needed as a namespace but is something else",
            Self::NamespaceNotEmpty => "is a namespace that would be dropped while not empty",
            Self::DuplicateId => "already exists under another name",
        }
    }
}

impl Conflict {
    pub fn new(key: Key, kind: ConflictKind) -> Self {
        Self { key, kind, cause: None }
    }

    /// Completes a sentence that starts with the key.
    pub fn explanation(&self) -> String {
        self.cause.as_ref().map_or_else(
            || self.kind.explanation().to_owned(),
            |cause| format!("cannot be merged: {cause}"),
        )
    }
}

impl fmt::Display for Conflict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.key, self.explanation())
    }
}
