//! Telling a client how to reach a table's files on S3: with vended keys, or by remote signing.

use axum::Json;
use axum::response::IntoResponse;
use morag_catalog::{PrivateWriter, Table, Ticket, Writer};
use morag_model::{Problem, Properties};
use morag_tables::{MetadataFile, S3, SignRequest, TableChange, TemporaryKeys, Writable};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::address::prefix_for;
use super::client::{SPARE_WRITER_COOKIE, token_with_writer};
use super::names::Named;
use super::{Reply, Target, query};

/// What goes out with a table's metadata.
#[derive(Default)]
pub struct Access {
    pub config: Properties,
    pub credentials: Vec<StorageCredential>,
    pub private_folder: Option<String>,
    pub cookie: Option<String>,
}

#[derive(Serialize)]
pub struct StorageCredential {
    prefix: String,
    config: Properties,
}

#[derive(Deserialize)]
struct TicketParams {
    writer: Option<String>,
    staged: Option<String>,
}

impl Target {
    pub async fn access_to(&self, named: &Named, table: &Table) -> Result<Access, Problem> {
        let Some(s3) = self.repo.s3_of(&*table.file) else { return Ok(Access::default()) };
        if let Some(writer) = &self.client.writer {
            return Ok(self.in_folder_of(writer, &table.file));
        }
        if self.client.asks_for_keys()
            && let Some(access) = self.vended(s3, named, table).await?
        {
            return Ok(access);
        }
        if self.client.takes_signing() {
            return self.signed(s3, named, table).await;
        }
        Ok(Access { config: connection(s3), ..Access::default() })
    }

    /// An error would tell the client that nothing was created. It gets its keys when it loads the table.
    pub async fn access_after_commit(&self, named: &Named, table: &Table) -> Access {
        self.access_to(named, table).await.unwrap_or_default()
    }

    /// A client keeps its keys through a commit, so it must be shown a folder that they open.
    pub fn continued_access(&self, file: &MetadataFile, change: &TableChange) -> Access {
        let is_vended =
            self.client.asks_for_keys() && self.repo.s3_of(file).is_some_and(S3::can_vend);
        match (&self.client.writer, change.private_folder(file), &self.client.spare_writer) {
            _ if !is_vended => Access::default(),
            (Some(writer), ..) | (None, None, Some(writer)) => self.in_folder_of(writer, file),
            (None, None, None) if self.is_anonymous_java() => {
                self.in_folder_of(&Writer::default(), file)
            }
            (None, private_folder, _) => Access { private_folder, ..Access::default() },
        }
    }

    pub async fn renew_credentials(&self, named: &Named) -> Reply {
        let (prefix, vended) =
            self.repo.renew(&named.revision, &named.key, &self.ticket()?).await?;
        Ok(Json(json!({"storage-credentials": [StorageCredential { prefix, config: key_settings(vended.keys) }]})).into_response())
    }

    pub async fn sign(&self, named: &Named, request: SignRequest) -> Reply {
        Ok(Json(
            self.repo.sign_request(&named.revision, &named.key, &self.ticket()?, request).await?,
        )
        .into_response())
    }

    async fn vended(
        &self,
        s3: &S3,
        named: &Named,
        table: &Table,
    ) -> Result<Option<Access>, Problem> {
        let own =
            self.resumed_or_fresh(table, self.is_anonymous_java().then(Writer::default)).await?;
        // PyIceberg's commit of a schema does not say which load it follows. It is then shown a
        // spare folder that all its loads' keys open, until a merge takes the table elsewhere.
        let mut writers = vec![own];
        if !self.client.is_java && !table.is_staged() {
            writers.push(self.resumed_or_fresh(table, self.client.spare_writer).await?);
        }
        let Some(vended) = self.repo.vend(&named.revision, &named.key, table, &writers).await?
        else {
            return Ok(None);
        };

        let mut config = connection(s3);
        config.extend(key_settings(vended.keys));
        let (mut access, writer) = (Access::default(), vended.may_write.then_some(own.name()));
        config.insert(
            "client.refresh-credentials-endpoint".into(),
            self.endpoint(named, table, "credentials", writer).await?,
        );
        if let Some(writer) = &writer {
            access = self.in_folder_of(writer, &table.file);
            access.cookie = writers.get(1).map(|spare| {
                format!("{SPARE_WRITER_COOKIE}={}; Path=/; HttpOnly; SameSite=Strict", spare.name())
            });
        }
        // DuckDB keeps the keys of earlier loads too, and takes the newest only if their prefix is longer.
        let private = access.private_folder.clone().filter(|_| !self.client.is_java);
        let prefixes = [table.file.home().to_owned()].into_iter().chain(private);
        access.credentials =
            prefixes.map(|prefix| StorageCredential { prefix, config: config.clone() }).collect();
        config.extend(self.token_for(writer));
        Ok(Some(Access { config, ..access }))
    }

    async fn signed(&self, s3: &S3, named: &Named, table: &Table) -> Result<Access, Problem> {
        // No commit says yet whose the staged location is, so only a private folder in it is open.
        let writer = table.is_staged().then(|| PrivateWriter::fresh().name());
        let (mut config, endpoint) =
            (connection(s3), self.endpoint(named, table, "sign", writer).await?);
        config.extend(settings([
            ("s3.remote-signing-enabled", "true"),
            ("signer.endpoint", &endpoint),
            ("s3.signer.endpoint", &endpoint),
            ("s3.signer", "S3V4RestSigner"),
            ("py-io-impl", "pyiceberg.io.fsspec.FsspecFileIO"),
        ]));
        Ok(Access {
            config,
            ..writer.map(|writer| self.in_folder_of(&writer, &table.file)).unwrap_or_default()
        })
    }

    async fn resumed_or_fresh(
        &self,
        table: &Table,
        earlier: Option<Writer>,
    ) -> Result<PrivateWriter, Problem> {
        let Some(earlier) = earlier else { return Ok(PrivateWriter::fresh()) };
        Ok(self.repo.resume(table.file.home(), earlier).await?.unwrap_or_else(PrivateWriter::fresh))
    }

    fn in_folder_of(&self, writer: &Writer, file: &MetadataFile) -> Access {
        Access {
            private_folder: Some(self.repo.private_folder(file.home(), writer)),
            ..Access::default()
        }
    }

    /// With authentication off it has no token to carry a writer, and no rights to keep apart.
    fn is_anonymous_java(&self) -> bool {
        self.client.is_java && self.client.token.is_none()
    }

    fn token_for(&self, writer: Option<Writer>) -> Option<(String, String)> {
        let token = self.client.token.as_ref().filter(|_| self.client.is_java)?;
        Some(("token".to_owned(), token_with_writer(token, &writer?)))
    }

    /// Relative to the client's catalog URI, so it is right behind any proxy.
    async fn endpoint(
        &self,
        named: &Named,
        table: &Table,
        action: &str,
        writer: Option<Writer>,
    ) -> Result<String, Problem> {
        let revision = if self.revision.steps.is_empty() {
            self.revision.clone()
        } else {
            self.repo.pin(&self.revision).await?
        };
        let escaped = |text: &str| utf8_percent_encode(text, NON_ALPHANUMERIC).to_string();
        let namespace = named
            .spelling
            .parent()
            .map(|parent| parent.elements().join("\u{1f}"))
            .unwrap_or_default();
        let (prefix, namespace, name) = (
            prefix_for(&self.repo.info().name, &revision),
            escaped(&namespace),
            escaped(named.spelling.name()),
        );
        let ticket = match writer {
            Some(writer) if table.is_staged() => {
                format!("?writer={writer}&staged={}", escaped(table.file.home()))
            }
            Some(writer) => format!("?writer={writer}"),
            None => String::new(),
        };
        Ok(format!("v1/{prefix}/namespaces/{namespace}/tables/{name}/{action}{ticket}"))
    }

    fn ticket(&self) -> Result<Ticket, Problem> {
        let TicketParams { writer, staged } = query(&self.uri)?;
        Ok(Ticket { writer: writer.as_deref().map(str::parse).transpose()?, staged_at: staged })
    }
}

fn connection(s3: &S3) -> Properties {
    // Java then skips its own clean-up, which would be refused.
    let mut config = settings([
        ("client.region", s3.region()),
        ("s3.region", s3.region()),
        ("s3.delete-enabled", "false"),
    ]);
    if let Some(endpoint) = s3.public_endpoint() {
        config.extend(settings([("s3.endpoint", endpoint), ("s3.path-style-access", "true")]));
    }
    config
}

fn key_settings(keys: TemporaryKeys) -> Properties {
    settings([
        ("s3.access-key-id", &keys.access_key_id),
        ("s3.secret-access-key", &keys.secret_access_key),
        ("s3.session-token", &keys.session_token),
        ("s3.session-token-expires-at-ms", &(keys.expiration.micros() / 1000).to_string()),
    ])
}

fn settings<const N: usize>(pairs: [(&str, &str); N]) -> Properties {
    pairs.map(|(name, value)| (name.to_owned(), value.to_owned())).into()
}
