package kiosko.core.text;

import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** Keeps a database's passwords out of messages. */
public final class Passwords {
  private static final Pattern PASSWORD =
      Pattern.compile(
          "(?i)(?:password|pwd)=([^&;]+)|//[^/:@]+:([^/]+)@|oracle:\\w+:[^/@]+/([^@]+)@");

  private static final int MIN_PASSWORD_LENGTH = 4;

  private Passwords() {}

  /** The text, without any password that a JDBC URL holds. */
  public static String hideThoseOf(String url, String text) {
    String hidden = text;
    for (MatchResult found : PASSWORD.matcher(url).results().toList()) {
      int group = found.group(1) != null ? 1 : found.group(2) != null ? 2 : 3;
      String masked =
          url.substring(found.start(), found.start(group))
              + "***"
              + url.substring(found.end(group), found.end());
      hidden = hide(found.group(group), hidden.replace(found.group(), masked));
    }
    return hidden;
  }

  /** A very short password is not hidden, since it would also match parts of other words. */
  public static String hide(String password, String text) {
    return password.length() < MIN_PASSWORD_LENGTH ? text : text.replace(password, "***");
  }
}
