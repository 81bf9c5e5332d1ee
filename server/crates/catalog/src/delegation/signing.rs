//! Remote signing: a decision on each request, so a revoked token stops at once.

use morag_model::{Key, ProblemCode, Revision};
use morag_tables::location::{is_inside, own_folder, private_folder};
use morag_tables::{Effect, SignRequest, SignedRequest};

use super::Ticket;
use crate::errors::OrProblem;
use crate::{OpenRepo, Result, Table};

impl OpenRepo {
    pub async fn sign_request(
        &self,
        revision: &Revision,
        key: &Key,
        ticket: &Ticket,
        request: SignRequest,
    ) -> Result<SignedRequest> {
        let s3 = self.require_s3()?;
        let request = s3.examine(request)?;
        let file = &request.location;
        let folder = match self.table(revision, key).await {
            Ok(table) if request.effect == Effect::Read => {
                self.own_location_around(key, &table, file).await?
            }
            Ok(table) => self.writable_folder_around(key, &table, file).await?,
            Err(absent) => Some(self.staged_folder(revision, key, ticket, absent).await?)
                .filter(|folder| is_inside(file, folder)),
        };
        let folder = folder.ok_or_else(|| {
            ProblemCode::Forbidden.because(format!(
                "{file} is not in a location of {key} that is open to this request"
            ))
        })?;
        if request.effect != Effect::Read {
            self.require_writer(revision, key).await?;
        }
        // The signature says so too, but not every store obeys it.
        if request.effect == Effect::Create && self.warehouse.exists(file).await? {
            return Err(ProblemCode::Forbidden
                .because(format!("{file} exists, and other branches and commits may use it")));
        }
        s3.sign(request, &folder).await
    }

    /// The signature's keys open all of it, so it must hold no other table.
    async fn writable_folder_around(
        &self,
        key: &Key,
        table: &Table,
        file: &str,
    ) -> Result<Option<String>> {
        let (Some(location), Some(id)) =
            (self.own_location_around(key, table, file).await?, &table.id)
        else {
            return Ok(None);
        };
        // Keys are renewed for a private folder on the belief that nothing in it is older than its writer.
        if file.starts_with(&private_folder(&location, "")) {
            Ok(None)
        } else if is_inside(file, &own_folder(&location)) {
            Ok(Some(own_folder(&location)))
        } else {
            Ok(self
                .repo
                .whole_locations_of(id)
                .await
                .or_problem()?
                .into_iter()
                .find(|whole| *whole == location))
        }
    }

    /// Where locations are nested, a file belongs to the innermost.
    async fn own_location_around(
        &self,
        key: &Key,
        table: &Table,
        file: &str,
    ) -> Result<Option<String>> {
        self.own_claims(key, table).await?;
        let bindings = self.repo.bindings_around(file).await.or_problem()?;
        let innermost =
            bindings.iter().take_while(|binding| binding.location == bindings[0].location);
        let mut own = innermost
            .filter(|binding| binding.table == table.id && is_inside(file, &binding.location));
        Ok(own.next().map(|binding| binding.location.clone()))
    }
}
