//! `morag recover`, which works on the database, not through a server.

use anyhow::Result;
use clap::Args;
use morag_catalog::ADMIN;
use morag_model::AccountName;

use crate::cli::Output;
use crate::serve::DatabaseArgs;

#[derive(Args)]
pub struct RecoverArgs {
    /// The user, who is created if need be, and loses any password
    #[arg(default_value = ADMIN)]
    user: AccountName,
    #[command(flatten)]
    database: DatabaseArgs,
}

impl RecoverArgs {
    pub async fn run(self, url: &str, out: Output) -> Result<()> {
        let link = morag_catalog::recover(&self.database.resolve_existing()?, &self.user).await?;
        out.show(&link, |link| {
            vec![
                format!(
                    "{} is an administrator. This link signs them in once, for a day:",
                    self.user
                ),
                format!("{}{}", url.trim_end_matches('/'), link.path),
            ]
        })
    }
}
