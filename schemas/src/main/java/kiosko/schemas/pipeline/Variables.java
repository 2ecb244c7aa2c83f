package kiosko.schemas.pipeline;

import java.util.regex.Matcher;
import java.util.regex.Pattern;
import kiosko.core.failure.RefusedException;

/**
 * The {@code ${NAME}} of a pipeline file. It is read when it is needed, so that its value is never
 * stored.
 */
final class Variables {
  private static final Pattern VARIABLE = Pattern.compile("\\$\\{(\\w+)}");

  private Variables() {}

  static boolean areIn(String text) {
    return VARIABLE.matcher(text).find();
  }

  static String expand(String text) {
    return VARIABLE
        .matcher(text)
        .replaceAll(found -> Matcher.quoteReplacement(valueOf(found.group(1))));
  }

  private static String valueOf(String name) {
    String value = System.getenv(name);
    if (value == null) {
      throw new RefusedException(
          "The pipeline needs the environment variable %s, which is not set.", name);
    }
    return value;
  }
}
