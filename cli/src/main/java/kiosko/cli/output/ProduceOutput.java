package kiosko.cli.output;

import static kiosko.core.text.Text.counted;
import static kiosko.core.text.Text.format;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.ArrayList;
import java.util.List;
import kiosko.producer.send.SendProgress;

/** What {@code produce} sent, as text and as JSON. */
public record ProduceOutput(String topic, SendProgress sent, boolean fromFile) {
  public ObjectNode json() {
    return Json.object()
        .put("topic", topic)
        .put("sent", sent.sentNow())
        .put("total_sent", sent.sent())
        .put("seconds", sent.elapsed().toMillis() / 1000.0)
        .put("rate", Math.round(sent.rate()))
        .put("shortfall", sent.shortfall().orElse(0));
  }

  public List<String> lines(boolean cutShort) {
    String noun = fromFile ? "row" : "order";
    long left = sent.total() - sent.sent();
    if (sent.sentNow() == 0 && left <= 0) {
      return List.of(
          format(
              "Nothing sent: topic %s already has %s of this run.",
              topic, counted(sent.sent(), noun)),
          fromFile
              ? "To send more, add rows at the end of the file, or give another."
              : "To send more, raise --orders, or choose another --seed.");
    }
    String before =
        sent.sentBefore() == 0 ? "" : format(", after the %,d sent before", sent.sentBefore());
    List<String> lines = new ArrayList<>();
    String count = counted(sent.sentNow(), noun);
    String time = Figures.time(sent.elapsed());
    lines.add(
        format("Sent %s to %s in %s (%,.0f a second)%s.", count, topic, time, sent.rate(), before));
    if (sent.shortfall().isPresent()) {
      lines.add(
          format(
              "That is %.1f%% short of the rate asked for: %,d were due.",
              100 * sent.shortfall().getAsDouble(), sent.due()));
    }
    if (cutShort) {
      lines.add(format("Stopped with %,d to go. Run the same command to go on.", left));
    }
    return lines;
  }
}
