package kiosko.simulator.runner;

/** Ends a run early. The reason goes into its verdict: it is a result, not an error. */
public final class RunHalted extends RuntimeException {
  RunHalted(String reason) {
    super(reason);
  }

  public static void raise(String reason) {
    throw new RunHalted(reason);
  }
}
