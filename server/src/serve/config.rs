//! The server's settings: a flag, else its variable, else the file, else the default.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use clap::Args;
use morag_catalog::{DatabaseLocation, Limits};
use morag_tables::Warehouse;
use serde::Deserialize;

use super::oidc::{OidcArgs, OidcConfig};
use super::query::QueryArgs;
use super::s3::S3Args;

#[derive(Args)]
pub struct ServeArgs {
    /// The address and port to serve on [default: 127.0.0.1:19120]
    #[arg(long, env = "MORAG_LISTEN", value_name = "ADDRESS")]
    listen: Option<String>,
    /// The address at which browsers reach the server, if another
    #[arg(long, env = "MORAG_PUBLIC_URL", value_name = "URL")]
    public_url: Option<String>,
    /// A folder, or a file:///, s3://, gs:// or abfss:// URI, for new tables [default: in the data directory]
    #[arg(long, env = "MORAG_WAREHOUSE", value_name = "URI")]
    warehouse: Option<String>,
    /// Another folder or bucket in which tables may lie; may be repeated
    #[arg(long, env = "MORAG_ALLOW_LOCATION", value_name = "URI", value_delimiter = ',')]
    allow_location: Vec<String>,
    #[command(flatten)]
    database: DatabaseArgs,
    /// Fill the catalog with a small generated lakehouse, if it has no commits
    #[arg(long)]
    demo: bool,
    /// Let every caller do everything, with no token
    #[arg(long)]
    no_auth: bool,
    #[command(flatten, next_help_heading = "S3")]
    s3: S3Args,
    #[command(flatten, next_help_heading = "Single sign-on")]
    oidc: OidcArgs,
    #[command(flatten, next_help_heading = "SQL and row diffs")]
    query: QueryArgs,
}

#[derive(Args)]
pub struct DatabaseArgs {
    /// Where the SQLite database and the warehouse are kept [default: ./morag-data]
    #[arg(long, env = "MORAG_DATA_DIR", value_name = "DIR")]
    data_dir: Option<PathBuf>,
    /// postgres://… or sqlite://… [default: SQLite in the data directory]
    #[arg(long, env = "MORAG_DATABASE_URL", value_name = "URL", hide_env_values = true)]
    database_url: Option<String>,
    /// A TOML file with any of the server's settings that take a value, by their long names
    #[arg(long, env = "MORAG_CONFIG", value_name = "FILE")]
    config: Option<PathBuf>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct File {
    pub data_dir: Option<PathBuf>,
    pub database_url: Option<String>,
    pub listen: Option<String>,
    pub warehouse: Option<String>,
    pub allow_location: Vec<String>,
    pub s3_endpoint: Option<String>,
    pub s3_public_endpoint: Option<String>,
    pub s3_region: Option<String>,
    pub s3_role_arn: Option<String>,
    pub sts_endpoint: Option<String>,
    pub credential_lifetime: Option<String>,
    pub no_vending: bool,
    pub public_url: Option<String>,
    pub oidc_issuer: Option<String>,
    pub oidc_client_id: Option<String>,
    pub oidc_audience: Option<String>,
    pub oidc_scopes: Option<String>,
    pub oidc_name_claim: Option<String>,
    pub oidc_groups_claim: Option<String>,
    pub query_timeout: Option<String>,
    pub query_memory: Option<u32>,
}

pub struct Config {
    pub listen: String,
    /// `None` if the database is elsewhere.
    pub data_dir: Option<PathBuf>,
    pub database: DatabaseLocation,
    pub warehouse: Warehouse,
    /// With no trailing slash.
    pub public_url: Option<String>,
    pub no_auth: bool,
    pub admin_token: Option<String>,
    pub oidc: Option<OidcConfig>,
    pub query_limits: Limits,
    pub demo: bool,
}

impl DatabaseArgs {
    pub fn resolve(self) -> Result<DatabaseLocation> {
        Ok(self.over_file()?.0)
    }

    /// For a command that must not leave a new, empty database behind.
    pub fn resolve_existing(self) -> Result<DatabaseLocation> {
        let database = self.resolve()?;
        if let DatabaseLocation::Sqlite(path) = &database {
            ensure!(
                path.is_file(),
                "there is no database at {}; give --data-dir or --database-url",
                path.display()
            );
        }
        Ok(database)
    }

    /// The database, the data directory, and the file's settings with the URL that was used.
    fn over_file(self) -> Result<(DatabaseLocation, PathBuf, File)> {
        let mut file = self.config.as_deref().map(read_file).transpose()?.unwrap_or_default();
        let data_dir =
            self.data_dir.or(file.data_dir.take()).unwrap_or_else(|| "morag-data".into());
        let data_dir = std::path::absolute(data_dir).context("the data directory is not valid")?;
        file.database_url = self.database_url.or(file.database_url);
        let database = match &file.database_url {
            Some(url) => url.parse()?,
            None => DatabaseLocation::Sqlite(data_dir.join("morag.db")),
        };
        Ok((database, data_dir, file))
    }
}

impl Config {
    /// Checks every setting, and changes nothing on disk.
    pub fn resolve(args: ServeArgs) -> Result<Self> {
        let (database, data_dir, file) = args.database.over_file()?;
        let query_limits = args.query.over(&file)?;
        let (s3, oidc) = (args.s3.over(&file)?, args.oidc.over(&file)?);
        ensure!(
            !(args.no_auth && oidc.is_some()),
            "--no-auth and --oidc-issuer exclude each other"
        );
        let public_url =
            args.public_url.or(file.public_url).map(|url| url.trim_end_matches('/').to_owned());
        let is_origin = |url: &String| {
            url.parse::<reqwest::Url>()
                .is_ok_and(|url| matches!(url.scheme(), "http" | "https") && url.path() == "/")
        };
        ensure!(
            public_url.iter().all(is_origin),
            "--public-url must be like https://morag.example.com, with no path"
        );
        let warehouse = args
            .warehouse
            .or(file.warehouse)
            .or_else(|| data_dir.join("warehouse").to_str().map(str::to_owned));
        let also_allowed =
            if args.allow_location.is_empty() { file.allow_location } else { args.allow_location };

        let admin_token = std::env::var("MORAG_ADMIN_TOKEN").unwrap_or_default();
        let admin_token = Some(admin_token.trim()).filter(|token| !token.is_empty());
        ensure!(
            admin_token.is_none_or(|token| token.bytes().all(|byte| byte.is_ascii_graphic())),
            "MORAG_ADMIN_TOKEN must be printable ASCII with no spaces, or clients cannot send it"
        );
        let warehouse = warehouse.context("the data directory's path is not UTF-8")?;
        let warehouse = Warehouse::new(&warehouse, &also_allowed, s3)?;
        ensure!(
            !args.demo || warehouse.uri().starts_with("file:"),
            "--demo needs a local warehouse"
        );
        Ok(Self {
            listen: args.listen.or(file.listen).unwrap_or_else(|| "127.0.0.1:19120".to_owned()),
            database,
            warehouse,
            data_dir: file.database_url.is_none().then_some(data_dir),
            public_url,
            no_auth: args.no_auth,
            admin_token: admin_token.map(str::to_owned),
            oidc,
            query_limits,
            demo: args.demo,
        })
    }
}

fn read_file(path: &Path) -> Result<File> {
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
