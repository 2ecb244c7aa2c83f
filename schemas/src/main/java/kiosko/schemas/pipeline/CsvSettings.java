package kiosko.schemas.pipeline;

import static java.util.Objects.requireNonNullElse;
import static kiosko.core.text.Text.format;

import java.io.Serializable;
import java.nio.charset.Charset;
import org.jspecify.annotations.Nullable;

/** What a user may say about a text file that the file itself leaves open. */
public record CsvSettings(
    String encoding, @Nullable Character delimiter, @Nullable Character decimalMark, Origin origin)
    implements Serializable {

  /** Where the user gives these, so that a message can name the setting as they would type it. */
  public enum Origin {
    PIPELINE,
    COMMAND_LINE
  }

  public static CsvSettings defaults(Origin origin) {
    return of(null, null, null, origin);
  }

  public static CsvSettings of(
      @Nullable String encoding,
      @Nullable String delimiter,
      @Nullable String decimalMark,
      Origin origin) {
    String charset = requireNonNullElse(encoding, "UTF-8");
    if (!charset.matches("\\w[\\w.:+-]*") || !Charset.isSupported(charset)) {
      throw new IllegalArgumentException(
          charset + " is not an encoding. Usual ones are UTF-8 and windows-1252.");
    }
    String separator = "tab".equals(delimiter) || "\\t".equals(delimiter) ? "\t" : delimiter;
    if (separator != null && !separator.matches("[^\"\r\n]")) {
      throw new IllegalArgumentException("the delimiter must be one character, or the word tab.");
    }
    if (decimalMark != null && !decimalMark.matches("[.,]")) {
      throw new IllegalArgumentException("the decimal mark must be \".\" or \",\".");
    }
    return new CsvSettings(
        charset,
        separator == null ? null : separator.charAt(0),
        decimalMark == null ? null : decimalMark.charAt(0),
        origin);
  }

  public String setting(String key, String value) {
    return origin == Origin.PIPELINE
        ? format("%s: \"%s\"", key, value)
        : format("--%s '%s'", key.replace('_', '-'), value);
  }
}
