use std::sync::Arc;

use morag_model::{
    AccountName, Change, CommitId, Conflict, GroupName, Key, RefKind, RefName, RepoName, TokenName,
};

pub type Result<T, E = StoreError> = std::result::Result<T, E>;

/// Every variant but `OutcomeUnknown` means that nothing was written.
#[derive(Clone, Debug, thiserror::Error)]
pub enum StoreError {
    #[error("repository {0} does not exist")]
    NoSuchRepository(RepoName),
    #[error("repository {0} already exists")]
    RepositoryExists(RepoName),
    #[error("there is no branch or tag named {0}")]
    NoSuchRef(RefName),
    #[error("a branch or tag named {0} already exists")]
    RefExists(RefName),
    #[error("{name} is a {actual}, not a {wanted}")]
    WrongRefKind { name: RefName, actual: RefKind, wanted: RefKind },
    #[error("{0} is the default branch and cannot be deleted")]
    DefaultBranch(RefName),
    #[error("merges have held these tables on {0} for too long; try again")]
    Leased(RefName),
    #[error("{name} has moved from {} to {}", expected.short(), actual.short())]
    RefMoved { name: RefName, expected: CommitId, actual: CommitId },
    #[error("commit {} does not exist", .0.short())]
    NoSuchCommit(CommitId),
    #[error("commit {} is not in the branch's history", .0.short())]
    NotInHistory(CommitId),
    #[error("the branch was never at commit {}; if it was merged in, roll back to before that merge", .0.short())]
    NeverTheHead(CommitId),
    #[error("{0} appears twice in one commit")]
    RepeatedKey(Key),
    #[error("the change conflicts with the branch")]
    Conflicts(Vec<Conflict>),
    #[error("the change to {} is not allowed", .0.key)]
    Refused(Box<Change>),
    #[error("a token named {0} already exists; revoke it or choose another name")]
    TokenExists(TokenName),
    #[error("there is no unrevoked token named {0}")]
    NoSuchToken(TokenName),
    #[error("there is no user or service account named {0}")]
    NoSuchAccount(AccountName),
    #[error("a user or service account named {0} already exists")]
    AccountExists(AccountName),
    #[error("there is no group named {0}")]
    NoSuchGroup(GroupName),
    #[error("a group named {0} already exists")]
    GroupExists(GroupName),
    #[error("there is no {0}")]
    NoSuchRule(String),
    #[error("that would leave no administrator; make another user one first")]
    LastAdministrator,
    #[error("{0} is protected: changes reach it only by a merge, which needs the maintainer role")]
    Protected(RefName),
    #[error("too many writes are waiting for {0}; try again shortly")]
    QueueFull(RefName),
    #[error("the write may have succeeded; look before you retry ({0})")]
    OutcomeUnknown(String),
    #[error("the database was written by a newer release of Morag ({0}); upgrade Morag")]
    NewerRelease(String),
    #[error(
        "{0} has history that the import would hide; delete that ref, or import into a new repository"
    )]
    WouldLoseCommits(RefName),
    #[error("the database is in use; restore into a new one")]
    NotEmpty,
    #[error("the backup is damaged: {0}")]
    BadBackup(String),
    #[error("the database URL is not valid: {0}")]
    BadDatabaseUrl(String),
    #[error("the database is damaged: {0}")]
    Damaged(String),
    #[error("{0}")]
    Database(Arc<sqlx::Error>),
}

impl From<sqlx::Error> for StoreError {
    fn from(error: sqlx::Error) -> Self {
        Self::Database(Arc::new(error))
    }
}

impl StoreError {
    pub(crate) fn damaged(cause: impl ToString) -> Self {
        Self::Damaged(cause.to_string())
    }
}
