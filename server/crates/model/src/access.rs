//! A repository's rules and protected branches, and what they add up to.

use std::collections::BTreeMap;
use std::fmt;

use crate::{Grant, Key, RefName, RefPattern, Role, Subject, Timestamp};

word_enum! {
    RuleEffect, "effect", {
        Allow => "allow",
        /// Takes away the role and those above it, whatever allows them.
        Deny => "deny",
    }
}

word_enum! {
    Action, "action", {
        Read => "read",
        Commit => "commit",
        CreateBranch => "create-branch",
        DeleteBranch => "delete-branch",
        Merge => "merge",
        CherryPick => "cherry-pick",
        Revert => "revert",
        Rollback => "rollback",
        Reset => "reset",
        ManageTags => "manage-tags",
        Administer => "administer",
    }
}

api_types! {
    pub struct Rule {
        pub id: i64,
        pub subject: Subject,
        pub effect: RuleEffect,
        pub grant: Grant,
        pub created_by: String,
        pub created_at: Timestamp,
    }

    pub struct RulePage {
        pub rules: Vec<Rule>,
        /// Pass as `after` for the next page.
        pub next: Option<i64>,
    }

    /// One rule for each grant. Those that exist already stay as they are.
    #[serde(deny_unknown_fields)]
    pub struct CreateRules {
        pub subject: Subject,
        pub effect: RuleEffect,
        pub grants: Vec<Grant>,
    }

    pub struct Protection {
        pub branches: RefPattern,
        pub created_by: String,
        pub created_at: Timestamp,
    }

    #[serde(deny_unknown_fields)]
    pub struct Protect {
        /// A branch, or a pattern that also covers branches yet to come.
        pub branches: RefPattern,
    }

    pub struct Decision {
        pub subject: Subject,
        pub action: Action,
        #[serde(rename = "ref")]
        pub reference: RefName,
        pub key: Option<Key>,
        pub is_allowed: bool,
        pub reason: String,
        /// Absent if no rule has decided it.
        pub rule: Option<Rule>,
    }

    /// The reason for each action that the caller may not take.
    #[derive(Default)]
    pub struct Permissions {
        /// On the ref that was asked about.
        pub refused_here: BTreeMap<Action, String>,
        /// Whatever the ref is called.
        pub refused_everywhere: BTreeMap<Action, String>,
    }

    /// Who holds which role on which branch.
    pub struct Matrix {
        pub branches: Vec<MatrixColumn>,
        pub rows: Vec<MatrixRow>,
        pub has_more_branches: bool,
        pub has_more_rows: bool,
    }

    pub struct MatrixColumn {
        pub name: RefName,
        pub is_protected: bool,
    }

    pub struct MatrixRow {
        pub subject: Subject,
        /// One for each branch; `null` if it is hidden from the subject.
        pub cells: Vec<Option<Standing>>,
    }

    #[derive(Copy)]
    pub struct Standing {
        /// The highest that is held there.
        pub role: Role,
        /// Whether it is held for some tables only.
        pub is_partial: bool,
    }
}

impl Action {
    /// `None` if no one may do it.
    pub fn needs(self, on_protected_branch: bool) -> Option<Role> {
        use Action::{
            Administer, CherryPick, Commit, CreateBranch, DeleteBranch, ManageTags, Merge, Read,
            Reset, Revert, Rollback,
        };
        match (self, on_protected_branch) {
            (Read, _) => Some(Role::Reader),
            (Administer, _) => Some(Role::Admin),
            (Commit | CherryPick | DeleteBranch | Reset, true) => None,
            (CreateBranch | Merge | Revert | Rollback, true) | (Reset, false) | (ManageTags, _) => {
                Some(Role::Maintainer)
            }
            (
                Commit | CreateBranch | DeleteBranch | Merge | CherryPick | Revert | Rollback,
                false,
            ) => Some(Role::Writer),
        }
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "rule {} ({} {} {})", self.id, self.effect, self.subject, self.grant)
    }
}
