package kiosko.schemas.pipeline;

import static java.util.Objects.requireNonNullElse;
import static kiosko.core.text.Text.format;

import java.io.Serializable;
import java.nio.charset.Charset;
import kiosko.core.failure.Setting;
import org.jspecify.annotations.Nullable;

/** The user's settings for a CSV file. What is null is detected from the file. */
public record CsvSettings(
    String encoding, @Nullable Character delimiter, @Nullable Character decimalMark, Origin origin)
    implements Serializable {

  /** Where the user gave these, so that a message can spell a setting as it is written there. */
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
    if (!charset.matches("\\p{Alnum}[\\w.:+-]*") || !Charset.isSupported(charset)) {
      throw new IllegalArgumentException(
          charset + " is not an encoding. Common ones are UTF-8 and windows-1252.");
    }
    String separator = "tab".equals(delimiter) || "\\t".equals(delimiter) ? "\t" : delimiter;
    if (separator != null && (separator.length() != 1 || "\"\r\n".contains(separator))) {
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

  /** A setting with a value, as the user would write it. */
  public String spell(Setting setting, String value) {
    return origin == Origin.PIPELINE
        ? format("%s: \"%s\"", setting.words().replace(' ', '_'), value)
        : format("%s '%s'", setting, value);
  }
}
