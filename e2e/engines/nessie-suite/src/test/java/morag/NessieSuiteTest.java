package morag;

import io.restassured.RestAssured;
import java.lang.reflect.Method;
import java.net.URI;
import java.util.Map;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.extension.ConditionEvaluationResult;
import org.junit.jupiter.api.extension.ExecutionCondition;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.projectnessie.client.NessieClientBuilder;
import org.projectnessie.client.auth.BearerAuthenticationProvider;
import org.projectnessie.client.ext.NessieApiVersion;
import org.projectnessie.client.ext.NessieClientCustomizer;
import org.projectnessie.client.ext.NessieClientResolver;
import org.projectnessie.jaxrs.tests.BaseTestNessieRest;

/** Nessie's REST test suite, against the server in MORAG_URL with the token in MORAG_TOKEN. */
@ExtendWith({NessieSuiteTest.Morag.class, NessieSuiteTest.Exclusions.class})
class NessieSuiteTest extends BaseTestNessieRest implements NessieClientCustomizer {
  private static final String TOKEN = System.getenv("MORAG_TOKEN");

  @BeforeAll
  static void authenticateRawRequests() {
    RestAssured.replaceFiltersWith(
        (request, response, chain) -> {
          request.header("Authorization", "Bearer " + TOKEN);
          return chain.next(request, response);
        });
  }

  @Override
  public NessieClientBuilder configure(NessieClientBuilder builder, NessieApiVersion version) {
    return builder.withAuthentication(BearerAuthenticationProvider.create(TOKEN));
  }

  static class Morag extends NessieClientResolver {
    @Override
    protected URI getBaseUri(ExtensionContext context) {
      return URI.create(System.getenv("MORAG_URL") + "/");
    }
  }

  /** Each is listed in docs/compatibility.md. */
  static class Exclusions implements ExecutionCondition {
    private static final Map<String, String> REASONS =
        Map.of(
            "testInvalidTag", "it expects Jackson's messages, with Java class names",
            "testBranchWithSlashInUrlPath", "one of its requests cannot carry a token");

    @Override
    public ConditionEvaluationResult evaluateExecutionCondition(ExtensionContext context) {
      return context
          .getTestMethod()
          .map(Method::getName)
          .map(REASONS::get)
          .map(reason -> ConditionEvaluationResult.disabled("Morag differs: " + reason))
          .orElse(ConditionEvaluationResult.enabled("not excluded"));
    }
  }
}
