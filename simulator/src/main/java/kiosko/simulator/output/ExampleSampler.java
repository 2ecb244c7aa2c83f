package kiosko.simulator.output;

import java.util.ArrayList;
import java.util.List;
import kiosko.simulator.verdict.Finding;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/** Takes a few of so many findings, at even steps, so that they do not all come from one fault. */
final class ExampleSampler {
  static final int MAX_EXAMPLES = 5;

  private final List<Finding> taken = new ArrayList<>();
  private final long step;
  private long offered;

  ExampleSampler(long total) {
    this.step = Math.max(1, total / MAX_EXAMPLES);
  }

  void offer(Finding.Kind kind, ConsumerRecord<?, ?> record, List<String> id, String problem) {
    if (offered++ % step == 0 && taken.size() < MAX_EXAMPLES) {
      taken.add(
          new Finding(kind, record.partition(), record.offset(), String.join("|", id), problem));
    }
  }

  List<Finding> taken() {
    return taken;
  }
}
