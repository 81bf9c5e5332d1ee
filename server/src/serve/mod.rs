//! `morag serve`: starting up and shutting down.

mod config;
mod oidc;
mod query;
mod s3;

use std::io::{self, IsTerminal, Write};
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Context, Result};
use axum::serve::ListenerExt;
use morag_catalog::{Authentication, Catalog};
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::oneshot;
use tracing_subscriber::EnvFilter;

pub use config::{DatabaseArgs, ServeArgs};

use crate::{demo, http};
use config::Config;

/// How long requests in flight get to finish after a signal.
const SHUTDOWN_GRACE: Duration = Duration::from_secs(10);

pub async fn run(args: ServeArgs) -> Result<()> {
    let filter = EnvFilter::try_from_env("MORAG_LOG").unwrap_or_else(|_| "warn".into());
    let logs = tracing_subscriber::fmt().with_env_filter(filter).with_writer(io::stderr);
    logs.with_ansi(io::stderr().is_terminal()).init();

    // What can fail without changing anything comes first.
    let Config {
        listen,
        data_dir,
        database,
        warehouse,
        public_url,
        no_auth,
        admin_token,
        oidc,
        query_limits,
        demo,
    } = Config::resolve(args)?;
    let listener =
        TcpListener::bind(&listen).await.with_context(|| format!("cannot listen on {listen}"))?;
    let url = format!("http://{}", reachable(listener.local_addr()?));
    let public_url = public_url.unwrap_or_else(|| url.clone());
    let oidc = oidc.map(|oidc| oidc.at(&public_url)).transpose()?;
    let authentication = if no_auth {
        Authentication::Off
    } else {
        Authentication::required(admin_token.as_deref(), oidc)
    };
    if let Some(folder) = &data_dir {
        check_writable(folder)
            .with_context(|| format!("cannot write to the data directory {}", folder.display()))?;
    }
    warehouse.connect().await?;
    data_dir
        .map(std::fs::create_dir_all)
        .transpose()
        .context("cannot create the data directory")?;
    let warehouse = Arc::new(warehouse);
    let catalog = Catalog::start(&database, warehouse.clone(), authentication, query_limits)
        .await
        .with_context(|| format!("cannot open {database}"))?;

    let (mut interrupt, mut terminate) =
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    let (stop, stopped) = oneshot::channel::<()>();
    let started = Arc::new(AtomicBool::new(false));
    let listener = listener.tap_io(|connection| drop(connection.set_nodelay(true)));
    let server = axum::serve(
        listener,
        http::router(catalog.clone(), started.clone(), public_url.starts_with("https:"))
            .into_make_service_with_connect_info::<SocketAddr>(),
    );
    let server =
        tokio::spawn(server.with_graceful_shutdown(async { drop(stopped.await) }).into_future());

    if demo && let Err(error) = demo::fill_if_unused(&catalog, &url).await {
        tracing::error!("the demo lakehouse is incomplete: {error:#}");
    }
    let access = if no_auth {
        "Authentication is off: anyone who can reach this address may do everything.".to_owned()
    } else if let Some(link) = catalog.first_sign_in_link().await? {
        format!("Sign in as admin (this link works once, for a day):\n  {public_url}{}", link.path)
    } else {
        "If no administrator can sign in, run `morag recover`.".to_owned()
    };
    started.store(true, Ordering::Release);
    // A closed stdout is no reason to stop serving.
    let _ = writeln!(
        io::stdout(),
        "Morag is serving at {url}\n  Iceberg REST  {url}/iceberg\n  Database      {database}\n  Warehouse     {}\n{access}",
        warehouse.uri()
    );

    tokio::select! {
        _ = interrupt.recv() => {}
        _ = terminate.recv() => {}
    }
    drop(stop);
    let finish = async {
        drop(server.await);
        catalog.close().await;
    };
    if tokio::time::timeout(SHUTDOWN_GRACE, finish).await.is_err() {
        tracing::warn!("stopped with requests still in flight");
    }
    Ok(())
}

/// Whether the folder can be written, or else created. Leaves nothing behind.
fn check_writable(folder: &Path) -> io::Result<()> {
    let nearest = folder.ancestors().find(|folder| folder.exists()).unwrap_or(folder);
    let probe = nearest.join(format!(".morag-probe-{:x}", rand::random::<u64>()));
    std::fs::File::create_new(&probe)?;
    std::fs::remove_file(probe)
}

/// An address that a client on this machine can connect to.
fn reachable(mut address: SocketAddr) -> SocketAddr {
    if address.ip().is_unspecified() {
        address.set_ip(if address.is_ipv4() {
            Ipv4Addr::LOCALHOST.into()
        } else {
            Ipv6Addr::LOCALHOST.into()
        });
    }
    address
}
