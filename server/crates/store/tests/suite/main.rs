//! One suite, run on SQLite and on PostgreSQL.
#![cfg(test)]

/// Runs each named `async fn(Lake)` once on each database.
macro_rules! on_both_databases {
    ($($test:ident),+ $(,)?) => {
        mod sqlite {
            $(#[tokio::test(flavor = "multi_thread")]
            async fn $test() {
                super::$test(crate::lake::Lake::sqlite().await).await;
            })+
        }

        mod postgres {
            $(#[tokio::test(flavor = "multi_thread")]
            #[ignore = "needs PostgreSQL, which `make test` starts"]
            async fn $test() {
                super::$test(crate::lake::Lake::postgres().await).await;
            })+
        }
    };
}

mod commits;
mod durability;
mod identity;
mod lake;
mod leases;
mod merges;
mod naive;
mod random_histories;
mod refs;
