package kiosko.audit.check;

import java.util.List;
import kiosko.core.kafka.KafkaConnection;
import kiosko.core.kafka.OffsetRange;
import kiosko.core.kafka.RangeReader;
import kiosko.simulator.verdict.Finding;
import kiosko.simulator.verdict.Finding.Kind;
import org.apache.kafka.common.IsolationLevel;
import org.apache.spark.broadcast.Broadcast;

/**
 * Finds the rows whose records seem to have been compacted away, but were aborted. A {@code
 * read_committed} reader cannot tell the two apart.
 */
final class AbortedRowCheck {
  private AbortedRowCheck() {}

  static Findings run(AuditInput input, Findings soFar) {
    List<OffsetRange> spans = soFar.spans(Kind.COMPACTED);
    if (spans.isEmpty()) {
      return new Findings();
    }
    KafkaConnection kafka = input.kafka;
    String topic = input.consumed.topic();
    Broadcast<Findings> found = input.context.broadcast(soFar);
    return input
        .context
        .parallelize(spans)
        .map(span -> abortedIn(span, kafka, topic, found.value()))
        .fold(new Findings(), Findings::addAll);
  }

  private static Findings abortedIn(
      OffsetRange span, KafkaConnection kafka, String topic, Findings soFar) {
    Findings aborted = new Findings();
    String problem = "is the row of an aborted record";
    try (RangeReader<byte[]> reader =
        RangeReader.of(kafka, topic, IsolationLevel.READ_UNCOMMITTED)) {
      reader.read(
          span,
          record -> {
            if (soFar.contains(Kind.COMPACTED, span.partition(), record.offset())) {
              aborted.add(new Finding(Kind.WRONG, span.partition(), record.offset(), problem));
            }
          });
    }
    return aborted;
  }
}
