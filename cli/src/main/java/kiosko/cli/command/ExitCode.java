package kiosko.cli.command;

/** What every command exits with. */
public final class ExitCode {
  public static final int OK = 0;
  public static final int FAILED = 1;
  public static final int REFUSED = 2;

  private ExitCode() {}

  public static int of(boolean ok) {
    return ok ? OK : FAILED;
  }
}
