//! `--demo`: a small web shop's lakehouse. Its pipelines are ordinary clients,
//! each with a token, that call the running server over HTTP.

mod pipeline;
mod shop;

use anyhow::{Context, Result};
use chrono::{DateTime, Days, NaiveDate};
use morag_catalog::{Catalog, OpenRepo};
use morag_model::{CreateToken, RefKind, RepoName, Timestamp};

use pipeline::Pipeline;
use shop::{CUSTOMERS, DAILY_REVENUE, ORDERS, PAGE_VIEWS, PRODUCTS, Shop};

const PIPELINES: [(&str, &[&str]); 6] = [
    ("demo-platform", &["maintainer:*"]),
    ("demo-orders", &["writer:daily/*", "reader:main"]),
    ("demo-clickstream", &["writer:daily/*", "reader:main"]),
    ("demo-finance", &["writer:daily/*", "reader:main"]),
    ("demo-crm", &["writer:main:crm.*", "writer:feature/*:crm.*"]),
    ("demo-pricing", &["writer:pricing/*", "reader:main"]),
];

pub async fn fill_if_unused(catalog: &Catalog, url: &str) -> Result<()> {
    let repo = catalog.open(catalog.operator().await?, &RepoName::default()).await?;
    if !repo.is_unused().await? {
        return Ok(());
    }
    let mut pipelines = Vec::new();
    for (name, grants) in PIPELINES {
        pipelines.push(Pipeline::new(url, issue_token(&repo, name, grants).await?)?);
    }
    let outcome = tell_story(pipelines.as_slice().try_into()?).await;
    for (name, _) in PIPELINES {
        repo.revoke_token(&name.parse()?).await?;
    }
    outcome
}

async fn issue_token(repo: &OpenRepo, name: &str, grants: &[&str]) -> Result<String> {
    let grants = grants.iter().map(|grant| grant.parse()).collect::<Result<_, _>>()?;
    Ok(repo
        .create_token(CreateToken {
            name: name.parse()?,
            grants,
            owner: None,
            expires_in_seconds: Some(3600),
        })
        .await?
        .secret)
}

async fn tell_story(
    [platform, orders, clickstream, finance, crm, pricing]: &[Pipeline; 6],
) -> Result<()> {
    let today: NaiveDate = DateTime::from_timestamp_micros(Timestamp::now().micros())
        .context("the clock is wrong")?
        .date_naive();
    let mut shop = Shop::new();

    for table in [PRODUCTS, ORDERS, CUSTOMERS, PAGE_VIEWS, DAILY_REVENUE] {
        platform.create_table("main", &table).await?;
    }
    platform.append("main", &PRODUCTS, None, &shop.products(1)).await?;
    crm.append("main", &CUSTOMERS, None, &shop.new_customers(400, today - Days::new(30))).await?;

    for days_ago in (0..=4).rev() {
        let day = today - Days::new(days_ago);
        let branch = &format!("daily/{day}");
        orders.create_ref(RefKind::Branch, branch).await?;
        let (placed, revenue) = shop.orders(day);
        orders.append(branch, &ORDERS, Some(day), &placed).await?;

        if days_ago == 1 {
            // A price list with every price a hundred times too high gets published, then undone.
            pricing.create_ref(RefKind::Branch, "pricing/reload").await?;
            pricing.append("pricing/reload", &PRODUCTS, None, &shop.products(100)).await?;
            platform.merge("pricing/reload").await?;
            platform
                .revert_head(
                    "Revert the price reload\n\nIt doubled every product, with prices in cents.",
                )
                .await?;
        }
        if days_ago == 0 {
            crm.create_ref(RefKind::Branch, "feature/loyalty").await?;
            crm.add_column("feature/loyalty", &CUSTOMERS, "loyalty_tier").await?;
            crm.append("feature/loyalty", &CUSTOMERS, None, &shop.loyal_customers(day)).await?;
        }
        clickstream.append(branch, &PAGE_VIEWS, Some(day), &shop.page_views(day)).await?;
        if days_ago == 0 {
            // Today's load is still open.
            break;
        }

        crm.append("main", &CUSTOMERS, None, &shop.new_customers(20 + 7 * days_ago, day)).await?;
        finance.append(branch, &DAILY_REVENUE, None, &revenue).await?;
        platform.merge(branch).await?;
        if days_ago == 2 {
            platform.create_ref(RefKind::Tag, &format!("close/{day}")).await?;
        }
        if days_ago > 1 {
            platform.delete_branch(branch).await?;
        }
    }
    Ok(())
}
