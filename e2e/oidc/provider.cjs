// An OpenID Connect provider on loopback. It reads provider.json, and people.json for each token.
const { generateKeyPairSync } = require("node:crypto");
const fs = require("node:fs");
const { text } = require("node:stream/consumers");
const { Provider } = require("oidc-provider");

const read = (file) => JSON.parse(fs.readFileSync(file, "utf8"));
const { port, redirect, keys } = read("provider.json");

// A key outlives a restart, so that a test can rotate keys.
function key(kid) {
  if (!fs.existsSync(`${kid}.jwk`)) {
    const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
    fs.writeFileSync(`${kid}.jwk`, JSON.stringify(privateKey.export({ format: "jwk" })));
  }
  return { ...read(`${kid}.jwk`), kid };
}

const provider = new Provider(`http://127.0.0.1:${port}`, {
  clients: [
    { client_id: "morag", client_secret: "secret of morag", redirect_uris: [redirect] },
    {
      client_id: "spark",
      client_secret: "secret-of-spark",
      grant_types: ["client_credentials"],
      response_types: [],
    },
  ],
  jwks: { keys: keys.map(key) },
  cookies: { keys: ["of the tests"] },
  claims: { profile: ["preferred_username", "groups"], email: ["email"] },
  conformIdTokenClaims: false,
  pkce: { required: () => true },
  findAccount: (_, sub) => ({
    accountId: sub,
    claims: () => ({ sub, ...read("people.json")[sub] }),
  }),
  extraTokenClaims: (_, token) => read("people.json")[token.clientId],
  features: {
    devInteractions: { enabled: false },
    clientCredentials: { enabled: true },
    resourceIndicators: {
      defaultResource: (ctx) => (ctx.oidc.client.clientId === "spark" ? "urn:morag" : undefined),
      getResourceServerInfo: (_, resource) => ({
        scope: "catalog",
        audience: resource === "urn:other" ? "other" : "morag",
        accessTokenFormat: "jwt",
        accessTokenTTL: resource === "urn:brief" ? 1 : 600,
      }),
    },
  },
});

// The package's own sign-in page loads fonts from another host.
provider.use(async (ctx, next) => {
  if (!ctx.path.startsWith("/interaction/")) return next();
  if (ctx.method === "GET") {
    ctx.type = "html";
    ctx.body = `<link rel="icon" href="data:,"><form method="post">
      <input name="id" aria-label="Login"><button>Continue</button></form>`;
    return;
  }
  const accountId = new URLSearchParams(await text(ctx.req)).get("id");
  const grant = new provider.Grant({ accountId, clientId: "morag" });
  grant.addOIDCScope("openid profile email");
  const result = { login: { accountId }, consent: { grantId: await grant.save() } };
  ctx.redirect(await provider.interactionResult(ctx.req, ctx.res, result));
});

provider.listen(port, "127.0.0.1");
