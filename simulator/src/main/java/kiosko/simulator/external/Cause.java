package kiosko.simulator.external;

import kiosko.simulator.runner.Window;
import org.jspecify.annotations.Nullable;

/**
 * One reason for a failed verdict.
 *
 * @param window the one in which the job failed; null if the flaw needs none
 * @param sentence what happened, such as "It wrote 12 extra copies when it was killed just after it
 *     wrote."
 */
public record Cause(Flaw flaw, @Nullable Window window, String sentence) {}
