package kiosko.tables.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import kiosko.tables.publish.OutputRecord;
import kiosko.tables.publish.OutputTopic;
import kiosko.tables.publish.PublisherPosition;
import kiosko.tables.publish.RowPosition;
import org.apache.commons.io.function.Uncheck;
import org.apache.hadoop.fs.Path;

/**
 * A topic with Kafka's transactions. After each commit it checks that a reader sees the table's
 * first rows, once and in order.
 */
final class MemoryTopic {
  private final Simulation simulation;
  private final List<RowPosition> committed = new ArrayList<>();
  private PublisherPosition position;
  private int lastEpoch;

  MemoryTopic(Simulation simulation) {
    this.simulation = simulation;
  }

  /** The commit that enriched the offset. */
  RowPosition positionOf(long offset) {
    return new RowPosition(simulation.guarantee.commitOf(offset), 0, offset, 0);
  }

  void requireCaughtUp() {
    assertThat(committed)
        .as("the published rows")
        .isEqualTo(rowsUpTo(RowPosition.endOf(simulation.guarantee.sequence())));
  }

  /** One process's producer. A fault may hit any of its requests. */
  OutputTopic connect(MemoryStorage requests) {
    return new OutputTopic() {
      private final List<RowPosition> open = new ArrayList<>();
      private int epoch;

      @Override
      public String name() {
        return "enriched";
      }

      @Override
      public Optional<PublisherPosition> position() {
        request("read", () -> {});
        return Optional.ofNullable(position);
      }

      @Override
      public Optional<PublisherPosition> takeOver() {
        request("fence", () -> epoch = ++lastEpoch);
        return position();
      }

      @Override
      public boolean mayBeTooLarge(OutputRecord record) {
        return record.row().offset() % 17 == 0;
      }

      @Override
      public void send(OutputRecord record) {
        open.add(record.row());
      }

      @Override
      public void commit(PublisherPosition next) {
        List<RowPosition> rows = List.copyOf(open);
        int own = epoch;
        open.clear();
        request(
            "commit",
            () -> {
              if (own != lastEpoch) {
                throw new IOException("fenced");
              }
              append(rows, next);
            });
      }

      @Override
      public void close() {
        open.clear();
      }

      private void request(String operation, MemoryStorage.Write action) {
        Uncheck.run(() -> requests.write(operation, new Path("topic"), action));
      }
    };
  }

  private void append(List<RowPosition> rows, PublisherPosition next) {
    committed.addAll(rows);
    position = next;
    if (next.last().lastWholeCommit() < next.last().sequence()) {
      simulation.log("published part of a commit");
    }
    simulation.require(
        () ->
            assertThat(committed)
                .as("the published rows")
                .isEqualTo(rowsUpTo(next.last()))
                .hasSize((int) next.rows()));
  }

  private List<RowPosition> rowsUpTo(RowPosition last) {
    return simulation.guarantee.enrichedIn(0, simulation.guarantee.sequence()).stream()
        .map(this::positionOf)
        .filter(row -> !row.follows(last))
        .sorted()
        .toList();
  }
}
