package kiosko.simulator.output;

import kiosko.core.kafka.Offsets;

/**
 * Which of the input's orders an output must have. It may have the others.
 *
 * @param until orders from here on were sent after the audit began
 * @param mayBuffer whether the last orders of a partition, if absent, count as pending and not as
 *     lost
 */
record Expectation(Offsets until, boolean mayBuffer, RunHistory history) {
  static final Expectation NOTHING = new Expectation(Offsets.NONE, false, RunHistory.NONE);
}
