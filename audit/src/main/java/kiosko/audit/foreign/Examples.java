package kiosko.audit.foreign;

import java.util.ArrayList;
import java.util.List;
import kiosko.audit.finding.Finding;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/** Takes a few of so many findings, at even steps, so that they do not all come from one fault. */
final class Examples {
  static final int MOST = 5;

  private final List<Finding> taken = new ArrayList<>();
  private final long step;
  private long offered;

  Examples(long total) {
    this.step = Math.max(1, total / MOST);
  }

  void offer(Finding.Kind kind, ConsumerRecord<?, ?> record, List<String> id, String problem) {
    if (offered++ % step == 0 && taken.size() < MOST) {
      taken.add(
          new Finding(kind, record.partition(), record.offset(), String.join("|", id), problem));
    }
  }

  List<Finding> taken() {
    return taken;
  }
}
