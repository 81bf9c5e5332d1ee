//! The server's settings: a flag, else its variable, else the file, else the default.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use clap::Args;
use morag_catalog::{Authentication, DatabaseLocation};
use morag_tables::{S3Settings, Warehouse};
use serde::Deserialize;

#[derive(Args)]
pub struct ServeArgs {
    /// The address and port to serve on [default: 127.0.0.1:19120]
    #[arg(long, env = "MORAG_LISTEN", value_name = "ADDRESS")]
    listen: Option<String>,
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
}

#[derive(Args)]
struct S3Args {
    /// The address of an S3-compatible store [default: AWS_ENDPOINT_URL, or Amazon's]
    #[arg(long, env = "MORAG_S3_ENDPOINT", value_name = "URL")]
    s3_endpoint: Option<String>,
    /// Where engines reach that store, if not at the same address
    #[arg(long, env = "MORAG_S3_PUBLIC_ENDPOINT", value_name = "URL")]
    s3_public_endpoint: Option<String>,
    /// [default: AWS_REGION, or us-east-1]
    #[arg(long, env = "MORAG_S3_REGION", value_name = "REGION")]
    s3_region: Option<String>,
    /// The role to assume for vended credentials; Amazon needs one, MinIO none
    #[arg(long, env = "MORAG_S3_ROLE_ARN", value_name = "ARN")]
    s3_role_arn: Option<String>,
    /// Where to assume it [default: the store's endpoint, or the region's STS]
    #[arg(long, env = "MORAG_STS_ENDPOINT", value_name = "URL")]
    sts_endpoint: Option<String>,
    /// How long vended credentials work, from 15m to 12h [default: 1h]
    #[arg(long, env = "MORAG_CREDENTIAL_LIFETIME", value_name = "DURATION")]
    credential_lifetime: Option<String>,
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
struct File {
    data_dir: Option<PathBuf>,
    database_url: Option<String>,
    listen: Option<String>,
    warehouse: Option<String>,
    allow_location: Vec<String>,
    s3_endpoint: Option<String>,
    s3_public_endpoint: Option<String>,
    s3_region: Option<String>,
    s3_role_arn: Option<String>,
    sts_endpoint: Option<String>,
    credential_lifetime: Option<String>,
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

impl DatabaseArgs {
    pub fn resolve(self) -> Result<DatabaseLocation> {
        Ok(self.over_file()?.0)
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

impl S3Args {
    fn over(self, file: &File) -> Result<S3Settings> {
        let lifetime = self.credential_lifetime.or(file.credential_lifetime.clone());
        let lifetime = lifetime.as_deref().map(humantime::parse_duration).transpose();
        Ok(S3Settings {
            endpoint: self.s3_endpoint.or(file.s3_endpoint.clone()),
            public_endpoint: self.s3_public_endpoint.or(file.s3_public_endpoint.clone()),
            region: self.s3_region.or(file.s3_region.clone()),
            role_arn: self.s3_role_arn.or(file.s3_role_arn.clone()),
            sts_endpoint: self.sts_endpoint.or(file.sts_endpoint.clone()),
            credential_lifetime: lifetime
                .context("--credential-lifetime is not a duration such as 30m")?,
        })
    }
}

impl Config {
    /// Checks every setting, and changes nothing on disk.
    pub fn resolve(args: ServeArgs) -> Result<Self> {
        let (database, data_dir, file) = args.database.over_file()?;
        let s3 = args.s3.over(&file)?;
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
            authentication: if args.no_auth {
                Authentication::Off
            } else {
                Authentication::required(admin_token)
            },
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
