//! The server's settings: a flag, else its variable, else the file, else the default.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use clap::Args;
use morag_catalog::{Authentication, DatabaseLocation};
use morag_tables::Warehouse;
use serde::Deserialize;

#[derive(Args)]
pub struct ServeArgs {
    #[command(flatten)]
    settings: Settings,
    /// A TOML file with any of the settings above, by their long names
    #[arg(long, env = "MORAG_CONFIG", value_name = "FILE")]
    config: Option<PathBuf>,
    /// Fill the catalog with a small generated lakehouse, if it has no commits
    #[arg(long)]
    demo: bool,
    /// Let every caller do everything, with no token
    #[arg(long)]
    no_auth: bool,
}

#[derive(Args, Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Settings {
    /// Where the SQLite database and the warehouse are kept [default: ./morag-data]
    #[arg(long, env = "MORAG_DATA_DIR", value_name = "DIR")]
    data_dir: Option<PathBuf>,
    /// The address and port to serve on [default: 127.0.0.1:19120]
    #[arg(long, env = "MORAG_LISTEN", value_name = "ADDRESS")]
    listen: Option<String>,
    /// postgres://… or sqlite://… [default: SQLite in the data directory]
    #[arg(long, env = "MORAG_DATABASE_URL", value_name = "URL", hide_env_values = true)]
    database_url: Option<String>,
    /// A file:/// URI or a folder for new tables [default: in the data directory]
    #[arg(long, env = "MORAG_WAREHOUSE", value_name = "URI")]
    warehouse: Option<String>,
}

pub struct Config {
    pub listen: String,
    /// `None` if the database is elsewhere.
    pub data_dir: Option<PathBuf>,
    pub database: DatabaseLocation,
    pub warehouse: Warehouse,
    pub authentication: Authentication,
    pub demo: bool,
}

impl Config {
    /// Checks every setting, and changes nothing on disk.
    pub fn resolve(
        ServeArgs { settings: given, config, demo, no_auth }: ServeArgs,
    ) -> Result<Self> {
        let file = config.as_deref().map(read_file).transpose()?.unwrap_or_default();
        let data_dir = given.data_dir.or(file.data_dir).unwrap_or_else(|| "morag-data".into());
        let data_dir = std::path::absolute(data_dir).context("the data directory is not valid")?;
        let (database_url, warehouse) =
            (given.database_url.or(file.database_url), given.warehouse.or(file.warehouse));

        let admin_token = std::env::var("MORAG_ADMIN_TOKEN").unwrap_or_default();
        let admin_token = Some(admin_token.trim()).filter(|token| !token.is_empty());
        ensure!(
            admin_token.is_none_or(|token| token.bytes().all(|byte| byte.is_ascii_graphic())),
            "MORAG_ADMIN_TOKEN must be printable ASCII with no spaces, or clients cannot send it"
        );
        Ok(Self {
            listen: given.listen.or(file.listen).unwrap_or_else(|| "127.0.0.1:19120".to_owned()),
            database: match &database_url {
                Some(url) => url.parse()?,
                None => DatabaseLocation::Sqlite(data_dir.join("morag.db")),
            },
            warehouse: match &warehouse {
                Some(uri) => Warehouse::new(uri)?,
                None => Warehouse::new(
                    data_dir
                        .join("warehouse")
                        .to_str()
                        .context("the data directory's path is not UTF-8")?,
                )?,
            },
            data_dir: database_url.is_none().then_some(data_dir),
            authentication: if no_auth {
                Authentication::Off
            } else {
                Authentication::required(admin_token)
            },
            demo,
        })
    }
}

fn read_file(path: &Path) -> Result<Settings> {
    let name = path.display();
    let text = std::fs::read_to_string(path)
        .with_context(|| format!("cannot read the config file {name}"))?;
    // The parser's own report quotes the line, which may hold a password.
    toml::from_str(&text).map_err(|error| {
        let before = text.bytes().take(error.span().map_or(0, |span| span.start));
        anyhow!(
            "{name}, line {}: {}",
            before.filter(|&byte| byte == b'\n').count() + 1,
            error.message()
        )
    })
}
