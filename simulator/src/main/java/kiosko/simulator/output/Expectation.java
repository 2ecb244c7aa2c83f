package kiosko.simulator.output;

import kiosko.core.kafka.Offsets;

/**
 * Which of the input's orders an output must have. It may have the others.
 *
 * @param from orders before this were sent before the job started, which may have skipped them
 * @param until orders from here on were sent after the audit began
 * @param mayBuffer whether the last orders of a partition, if absent, count as pending and not as
 *     lost
 */
record Expectation(Offsets from, Offsets until, boolean mayBuffer) {
  static final Expectation NOTHING = new Expectation(Offsets.NONE, Offsets.NONE, false);
}
