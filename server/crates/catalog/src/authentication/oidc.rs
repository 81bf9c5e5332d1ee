//! OpenID Connect: the code flow with PKCE for browsers, and bearer JWTs for engines.

use std::sync::Arc;
use std::time::{Duration, Instant};

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use morag_model::{Problem, ProblemCode, Timestamp};
use morag_store::ExternalId;
use openidconnect::core::{
    CoreAuthenticationFlow, CoreClient, CoreIdToken, CoreIdTokenVerifier, CoreJwsSigningAlgorithm,
    CoreProviderMetadata,
};
use openidconnect::{
    AuthorizationCode, ClaimsVerificationError, ClientId, ClientSecret, CsrfToken,
    EndpointMaybeSet, EndpointNotSet, EndpointSet, IssuerUrl, Nonce, PkceCodeChallenge,
    PkceCodeVerifier, RedirectUrl, RequestTokenError, Scope,
};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::sync::Mutex;

use super::external::Vouched;
use super::unauthenticated;
use crate::Result;

/// A key that the provider has withdrawn is trusted for this long at most, if the provider answers.
const KEYS_MAX_AGE: Duration = Duration::from_secs(300);
/// JWTs with made-up keys must not make Morag flood the provider.
const KEYS_MIN_AGE: Duration = Duration::from_secs(2);
const CLOCK_TOLERANCE: Duration = Duration::from_secs(60);

type Client = CoreClient<
    EndpointSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointMaybeSet,
    EndpointMaybeSet,
>;

pub struct OidcSettings {
    pub issuer: String,
    pub client_id: String,
    pub client_secret: Option<String>,
    pub redirect_url: String,
    /// Of engines' JWTs.
    pub audience: String,
    pub scopes: Vec<String>,
    pub name_claim: String,
    pub groups_claim: String,
}

pub struct Oidc {
    settings: OidcSettings,
    issuer: IssuerUrl,
    redirect_url: RedirectUrl,
    http: reqwest::Client,
    /// When it was last asked, and its last good answer.
    provider: std::sync::Mutex<(Option<Instant>, Option<Arc<CoreProviderMetadata>>)>,
    asking: Mutex<()>,
}

/// What the browser keeps while it is at the provider.
#[derive(Serialize, Deserialize)]
pub struct PendingSignIn {
    pub state: String,
    nonce: String,
    verifier: String,
}

impl Oidc {
    /// Contacts nothing yet: Morag must start while the provider is down.
    pub fn new(settings: OidcSettings) -> Result<Self> {
        let invalid = |what: &str, cause: &dyn ToString| {
            ProblemCode::Invalid.because(format!("{what} is not valid: {}", cause.to_string()))
        };
        let issuer = IssuerUrl::new(settings.issuer.clone())
            .map_err(|error| invalid("--oidc-issuer", &error))?;
        let is_local = matches!(issuer.url().host_str(), Some("localhost" | "127.0.0.1" | "[::1]"));
        if issuer.url().scheme() != "https" && !is_local {
            return Err(invalid("--oidc-issuer", &"it must use https, unless it is on loopback"));
        }
        let http = reqwest::Client::builder()
            .timeout(Duration::from_secs(10))
            .redirect(reqwest::redirect::Policy::none());
        Ok(Self {
            redirect_url: RedirectUrl::new(settings.redirect_url.clone())
                .map_err(|error| invalid("--public-url", &error))?,
            http: if is_local { http.no_proxy() } else { http }
                .build()
                .map_err(|error| invalid("the TLS set-up", &error))?,
            provider: std::sync::Mutex::default(),
            asking: Mutex::default(),
            issuer,
            settings,
        })
    }

    /// Where to send the browser.
    pub async fn begin(&self) -> Result<(String, PendingSignIn)> {
        let (client, (challenge, verifier)) =
            (self.client().await?, PkceCodeChallenge::new_random_sha256());
        let request = client.authorize_url(
            CoreAuthenticationFlow::AuthorizationCode,
            CsrfToken::new_random,
            Nonce::new_random,
        );
        let (url, state, nonce) = request
            .add_scopes(self.settings.scopes.iter().cloned().map(Scope::new))
            .set_pkce_challenge(challenge)
            .url();
        Ok((
            url.into(),
            PendingSignIn {
                state: state.into_secret(),
                nonce: nonce.secret().clone(),
                verifier: verifier.into_secret(),
            },
        ))
    }

    pub(super) async fn finish(&self, pending: PendingSignIn, code: &str) -> Result<Vouched> {
        let client = self.client().await?;
        let exchange = client
            .exchange_code(AuthorizationCode::new(code.to_owned()))
            .map_err(|error| unreachable(&error))?;
        let answer = exchange
            .set_pkce_verifier(PkceCodeVerifier::new(pending.verifier))
            .request_async(&self.http)
            .await;
        let answer = answer.map_err(|error| match error {
            RequestTokenError::ServerResponse(refusal) => {
                unauthenticated(format!("the identity provider has refused: {refusal}"))
            }
            other => unreachable(&other),
        })?;
        let jwt = answer
            .extra_fields()
            .id_token()
            .ok_or_else(|| unauthenticated("the identity provider has sent no ID token"))?;
        let vouched =
            self.verify(&jwt.to_string(), &self.settings.client_id, Some(&pending.nonce)).await?;
        // Providers leave the claim out for someone who is in no group.
        Ok(Vouched { groups: vouched.groups.or(Some(Vec::new())), ..vouched })
    }

    pub(super) async fn verify_bearer(&self, jwt: &str) -> Result<Vouched> {
        self.verify(jwt, &self.settings.audience, None).await
    }

    async fn verify(&self, jwt: &str, audience: &str, nonce: Option<&str>) -> Result<Vouched> {
        let refuse = |cause: &dyn std::fmt::Display| {
            unauthenticated(format!("the JWT is not valid: {cause}"))
        };
        let token: CoreIdToken =
            jwt.parse().map_err(|_| refuse(&"it needs the claims iss, sub, aud, iat and exp"))?;
        let check = |provider: &CoreProviderMetadata| {
            let verifier = CoreIdTokenVerifier::new_public_client(
                ClientId::new(audience.to_owned()),
                self.issuer.clone(),
                provider.jwks().clone(),
            );
            let verifier = verifier
                .set_allowed_algs(algorithms())
                .allow_all_jose_types()
                .set_other_audience_verifier_fn(|_| nonce.is_none());
            let is_own = |sent: Option<&Nonce>| {
                nonce.is_none_or(|own| sent.is_some_and(|sent| sent.secret() == own))
            };
            token
                .claims(&verifier, |sent: Option<&Nonce>| {
                    is_own(sent).then_some(()).ok_or("it is from another sign-in".to_owned())
                })
                .cloned()
        };
        let verified = match check(&*self.provider(KEYS_MAX_AGE).await?) {
            // The provider may have a new key.
            Err(ClaimsVerificationError::SignatureVerification(_)) => {
                check(&*self.provider(KEYS_MIN_AGE).await?)
            }
            outcome => outcome,
        };
        let verified = verified.map_err(|error| refuse(&error))?;

        let payload =
            jwt.split('.').nth(1).and_then(|payload| BASE64_URL_SAFE_NO_PAD.decode(payload).ok());
        let claims: Value =
            payload.and_then(|json| serde_json::from_slice(&json).ok()).unwrap_or_default();
        if claims["nbf"].as_f64().is_some_and(|seconds| {
            seconds * 1e6 > Timestamp::now().after(CLOCK_TOLERANCE).micros() as f64
        }) {
            return Err(refuse(&"it is not valid yet"));
        }
        let names = [self.settings.name_claim.as_str(), "email", "sub"].into_iter();
        Ok(Vouched {
            id: ExternalId::new(self.issuer.as_str(), verified.subject()),
            name: names
                .filter_map(|name| claim(&claims, name)?.as_str())
                .find_map(|name| name.parse().ok()),
            groups: claim(&claims, &self.settings.groups_claim).map(|groups| {
                let listed = groups.as_array().map_or(std::slice::from_ref(groups), Vec::as_slice);
                listed.iter().filter_map(|group| group.as_str()?.parse().ok()).collect()
            }),
            issued_at: Timestamp::from_micros(verified.issue_time().timestamp_micros())
                .min(Timestamp::now()),
            expires_at: Timestamp::from_micros(verified.expiration().timestamp_micros()),
        })
    }

    async fn client(&self) -> Result<Client> {
        let (provider, settings) = (self.provider(KEYS_MAX_AGE).await?, &self.settings);
        let (id, secret) = (
            ClientId::new(settings.client_id.clone()),
            settings.client_secret.clone().map(ClientSecret::new),
        );
        Ok(CoreClient::from_provider_metadata((*provider).clone(), id, secret)
            .set_redirect_uri(self.redirect_url.clone()))
    }

    /// Its addresses and keys. If it does not answer, the last ones stand.
    async fn provider(&self, max_age: Duration) -> Result<Arc<CoreProviderMetadata>> {
        let state = || self.provider.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
        let is_due = || {
            let (asked, known) = &*state();
            asked.is_none_or(|asked| {
                asked.elapsed() >= if known.is_some() { max_age } else { KEYS_MIN_AGE }
            })
        };
        if is_due() {
            let _turn = self.asking.lock().await;
            if is_due() {
                let found =
                    CoreProviderMetadata::discover_async(self.issuer.clone(), &self.http).await;
                let (found, mut state) =
                    (found.inspect_err(|error| drop(unreachable(error))).ok(), state());
                *state = (Some(Instant::now()), found.map(Arc::new).or(state.1.take()));
            }
        }
        state().1.clone().ok_or_else(provider_is_down)
    }
}

/// By its whole name, or else as a path such as `realm_access.roles`.
fn claim<'a>(claims: &'a Value, name: &str) -> Option<&'a Value> {
    claims.get(name).or_else(|| name.split('.').try_fold(claims, |within, part| within.get(part)))
}

/// Only those with a public key.
fn algorithms() -> [CoreJwsSigningAlgorithm; 9] {
    use CoreJwsSigningAlgorithm::{
        EcdsaP256Sha256, EcdsaP384Sha384, EdDsa, RsaSsaPkcs1V15Sha256, RsaSsaPkcs1V15Sha384,
        RsaSsaPkcs1V15Sha512, RsaSsaPssSha256, RsaSsaPssSha384, RsaSsaPssSha512,
    };
    [
        EcdsaP256Sha256,
        EcdsaP384Sha384,
        EdDsa,
        RsaSsaPkcs1V15Sha256,
        RsaSsaPkcs1V15Sha384,
        RsaSsaPkcs1V15Sha512,
        RsaSsaPssSha256,
        RsaSsaPssSha384,
        RsaSsaPssSha512,
    ]
}

fn unreachable(error: &dyn std::error::Error) -> Problem {
    let causes: Vec<_> = std::iter::successors(Some(error), |error| error.source())
        .map(ToString::to_string)
        .collect();
    tracing::error!(cause = causes.join(": "), "the identity provider has failed");
    provider_is_down()
}

fn provider_is_down() -> Problem {
    ProblemCode::Unavailable.because(
        "the identity provider does not answer as it should; the server's log has the cause",
    )
}
