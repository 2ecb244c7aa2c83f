package kiosko.simulator.output;

import static java.util.Objects.requireNonNullElse;

import java.net.URI;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import kiosko.core.failure.RefusedException;
import kiosko.core.failure.Setting;
import kiosko.core.text.Names;
import kiosko.core.text.Passwords;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.pipeline.Pipeline.WireFormat;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/**
 * Where an external job writes, and how to find an order's id there.
 *
 * @param target a topic's name, an absolute path, or a JDBC URL
 * @param table of a database, as SQL names it
 * @param encoding of a topic's records; null is the input's
 * @param schema of plain Avro records; null if they start with the input's fields
 * @param registry for {@code confluent}; null is the pipeline's
 * @param idFields one for each field of the pipeline's id; empty if they are named the same
 * @param compare the columns whose values are checked; null is each that the output has
 * @param allowed what the user lets pass
 */
public record OutputSpec(
    Kind kind,
    String target,
    @Nullable String table,
    @Nullable WireFormat encoding,
    @Nullable Schema schema,
    @Nullable URI registry,
    List<String> idFields,
    @Nullable List<String> compare,
    Set<Allowance> allowed) {

  private static final Pattern PLACE =
      Pattern.compile("(?i)(topic|delta|parquet):(?!(?:\\w+:)?//)(.+)|jdbc:.+");
  private static final Pattern TABLE =
      Pattern.compile(
          "([\\p{L}\\d_$]+|\"[^\"]+\"|`[^`]+`)(\\.([\\p{L}\\d_$]+|\"[^\"]+\"|`[^`]+`)){0,2}");

  /** What holds the output. */
  public enum Kind {
    TOPIC,
    DELTA,
    PARQUET,
    JDBC
  }

  public OutputSpec {
    if (kind != Kind.TOPIC && (encoding != null || schema != null || registry != null)) {
      throw new RefusedException(
          "%s, %s and %s are for a topic. A table describes itself.",
          Setting.JOB_OUTPUT_FORMAT, Setting.JOB_OUTPUT_SCHEMA, Setting.JOB_OUTPUT_REGISTRY);
    }
    if ((kind == Kind.JDBC) != (table != null)) {
      throw new RefusedException(
          "%s jdbc:URL and %s need each other.", Setting.JOB_OUTPUT, Setting.JOB_OUTPUT_TABLE);
    }
    if (table != null && !TABLE.matcher(table).matches()) {
      throw new RefusedException(
          "%s takes a table's name, such as orders or shop.\"Orders\", not %s.",
          Setting.JOB_OUTPUT_TABLE, table);
    }
  }

  /** A kind of output, and its target. */
  public record Place(Kind kind, String target) {
    /** From text such as {@code topic:enriched}. */
    public static Place parse(String where) {
      Matcher parts = PLACE.matcher(where);
      if (!parts.matches()) {
        throw new RefusedException(
            "%s takes topic:NAME, jdbc:URL, or delta:DIR or parquet:DIR with a local folder, not %s.",
            Setting.JOB_OUTPUT, Passwords.hideThoseOf(where, where));
      }
      Kind kind =
          parts.group(1) == null
              ? Kind.JDBC
              : Kind.valueOf(parts.group(1).toUpperCase(Locale.ROOT));
      try {
        return new Place(
            kind,
            switch (kind) {
              case JDBC -> where;
              case TOPIC -> Names.requireTopicName(parts.group(2));
              case DELTA, PARQUET -> absolutePath(parts.group(2));
            });
      } catch (IllegalArgumentException e) {
        throw new RefusedException(
            e, "Cannot use %s: %s", Setting.JOB_OUTPUT, String.valueOf(e.getMessage()));
      }
    }

    /** A shell does not expand a tilde after a colon, so this does. */
    private static String absolutePath(String folder) {
      String expanded =
          folder.startsWith("~/") ? System.getProperty("user.home") + folder.substring(1) : folder;
      return Path.of(expanded).toAbsolutePath().normalize().toString();
    }
  }

  public boolean isFolder() {
    return kind == Kind.DELTA || kind == Kind.PARQUET;
  }

  /** The text, without any password that the target holds. */
  public String hidePasswords(String text) {
    return Passwords.hideThoseOf(target, text);
  }

  /** Whether its records are taken to start with the input's fields. */
  boolean startsAsInput(Pipeline pipeline) {
    return kind == Kind.TOPIC
        && schema == null
        && requireNonNullElse(encoding, pipeline.wireFormat()) == WireFormat.AVRO;
  }

  @Override
  public String toString() {
    return kind == Kind.JDBC
        ? "table " + table + " of " + hidePasswords(target)
        : kind.name().toLowerCase(Locale.ROOT) + ":" + target;
  }
}
