package kiosko.simulator.output;

import java.util.ArrayList;
import java.util.List;
import kiosko.simulator.verdict.Finding;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/** Keeps a few evenly spaced findings, so that they do not all come from one fault. */
final class ExampleSampler {
  final List<Finding> taken = new ArrayList<>();
  private final long spacing;
  private long offered;

  ExampleSampler(long total) {
    this.spacing = Math.max(1, total / Finding.MAX_EXAMPLES);
  }

  void offer(Finding.Kind kind, ConsumerRecord<?, ?> record, List<String> id, String problem) {
    if (offered++ % spacing == 0 && taken.size() < Finding.MAX_EXAMPLES) {
      taken.add(new Finding(kind, record.partition(), record.offset(), problem).about(id));
    }
  }
}
