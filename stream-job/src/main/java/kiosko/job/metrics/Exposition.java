package kiosko.job.metrics;

import static kiosko.core.text.Text.format;
import static kiosko.core.text.Text.oneLine;

import com.google.errorprone.annotations.CanIgnoreReturnValue;

/** Prometheus's text format. */
final class Exposition {
  private final StringBuilder text = new StringBuilder();
  private String family = "";

  @CanIgnoreReturnValue
  Exposition family(String name, String type, String help) {
    family = "kiosko_" + name;
    text.append(format("# HELP %s %s\n# TYPE %s %s\n", family, help, family, type));
    return this;
  }

  /** {@code suffix} follows the family's name: labels, or a part such as {@code _sum}. */
  @CanIgnoreReturnValue
  Exposition sample(String suffix, Number value) {
    text.append(family).append(suffix).append(' ').append(value).append('\n');
    return this;
  }

  @CanIgnoreReturnValue
  Exposition gauge(String name, String help, Number value) {
    return family(name, "gauge", help).sample("", value);
  }

  @CanIgnoreReturnValue
  Exposition counter(String name, String help, Number value) {
    return family(name, "counter", help).sample("", value);
  }

  /** The value may be a user's text. */
  static String label(String name, String value) {
    return name + "=\"" + oneLine(value).replace("\\", "\\\\").replace("\"", "\\\"") + '"';
  }

  @Override
  public String toString() {
    return text.toString();
  }
}
