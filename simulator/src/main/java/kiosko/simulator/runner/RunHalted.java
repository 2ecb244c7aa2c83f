package kiosko.simulator.runner;

import java.util.Optional;

/** Ends a run early. The reason goes into its verdict: it is a result, not an error. */
public final class RunHalted extends RuntimeException {
  public RunHalted(String reason) {
    super(reason);
  }

  public static void throwIfPresent(Optional<String> reason) {
    if (reason.isPresent()) {
      throw new RunHalted(reason.get());
    }
  }
}
