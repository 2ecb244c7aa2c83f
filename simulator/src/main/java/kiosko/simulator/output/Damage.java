package kiosko.simulator.output;

import java.util.List;

/**
 * What went wrong where, for a diagnosis.
 *
 * @param byStretch one for each of {@link RunHistory#stretches}, and one for the rest
 * @param abortedRows rows that aborted records account for. They are in no stretch
 * @param forgottenIds resends that the job passed on only because it had been restarted since their
 *     original
 * @param wrongValues rows with a value other than the pipeline's, in these {@code wrongColumns}
 * @param commitsLastOffset whether the job commits the offset of the last record that it read, and
 *     not the next
 */
public record Damage(
    List<InStretch> byStretch,
    long abortedRows,
    long forgottenIds,
    long wrongValues,
    List<String> wrongColumns,
    boolean commitsLastOffset) {
  /** Of the {@code rows} that a stretch of the input gives, those lost, and the extra copies. */
  public record InStretch(long rows, long lost, long doubled) {}
}
