package kiosko.audit;

import java.util.List;
import kiosko.audit.finding.Findings;
import kiosko.audit.input.AuditInput;
import kiosko.core.kafka.KafkaConnection;
import kiosko.core.kafka.OffsetRange;
import kiosko.core.kafka.RangeReader;
import kiosko.simulator.verdict.Finding;
import kiosko.simulator.verdict.Finding.Kind;
import org.apache.kafka.common.IsolationLevel;
import org.apache.spark.broadcast.Broadcast;

/**
 * A reader of committed records sees neither a compacted record nor an aborted one. This finds the
 * rows that were taken for compacted, but whose offsets hold an aborted record.
 */
final class AbortedRowCheck {
  private AbortedRowCheck() {}

  static Findings run(AuditInput input, KafkaConnection kafka, Findings soFar) {
    List<OffsetRange> spans = soFar.spans(Kind.COMPACTED);
    if (spans.isEmpty()) {
      return new Findings();
    }
    String topic = input.record().state().consumed().topic();
    Broadcast<Findings> found = input.context().broadcast(soFar);
    return input
        .context()
        .parallelize(spans)
        .map(span -> abortedIn(span, kafka, topic, found.value()))
        .fold(new Findings(), Findings::addAll);
  }

  private static Findings abortedIn(
      OffsetRange span, KafkaConnection kafka, String topic, Findings soFar) {
    Findings aborted = new Findings();
    try (RangeReader reader = new RangeReader(kafka, topic, IsolationLevel.READ_UNCOMMITTED)) {
      reader.read(
          span,
          record -> {
            if (soFar.contains(Kind.COMPACTED, record.partition(), record.offset())) {
              aborted.add(
                  new Finding(
                      Kind.WRONG,
                      record.partition(),
                      record.offset(),
                      null,
                      "is the row of an aborted record"));
            }
          });
    }
    return aborted;
  }
}
