package kiosko.schemas.pipeline;

import static java.util.Objects.requireNonNull;
import static kiosko.core.text.Text.format;

import com.google.common.base.CharMatcher;
import java.io.Serializable;
import java.net.URI;
import kiosko.core.failure.RefusedException;

/** A schema registry's address, as the pipeline file has it. */
public record RegistryUrl(String written) implements Serializable {
  static RegistryUrl of(YamlNode node) {
    if (!Variables.areIn(node.text()) || node.text().contains("@")) {
      URI unused = node.check(() -> parse(node.text()));
    }
    return new RegistryUrl(node.text());
  }

  /** With its variables read from the environment. */
  public URI resolve() {
    try {
      return parse(Variables.expand(written));
    } catch (IllegalArgumentException e) {
      throw new RefusedException(
          e, "Cannot use the registry %s: %s", written, requireNonNull(e.getMessage()));
    }
  }

  private static URI parse(String text) {
    if (text.contains("@")) {
      throw new IllegalArgumentException(
          format(
              "the registry's URL may be stored and shown, so it cannot hold a password. Put USER:PASSWORD in %s.",
              Pipeline.REGISTRY_AUTH_VARIABLE));
    }
    if (!text.matches("https?://[^/_\\s]+(/\\S*)?")) {
      throw new IllegalArgumentException(
          "registry needs a URL such as http://localhost:8081, with no underscore in its host.");
    }
    return URI.create(CharMatcher.is('/').trimTrailingFrom(text));
  }
}
