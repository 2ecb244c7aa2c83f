package kiosko.bench.samples;

import static java.util.Objects.requireNonNull;
import static kiosko.bench.samples.Clients.POLL;
import static kiosko.bench.samples.Clients.assignAll;
import static kiosko.bench.samples.Clients.consumer;
import static kiosko.bench.samples.Clients.subscribed;
import static kiosko.bench.samples.Clients.variable;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.ZoneOffset;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;

/** Jobs that write the enriched orders to a table, which they create. */
final class PostgresJobs {
  private static final String KEY = ", PRIMARY KEY (order_id)";
  private static final String UPDATE =
      " ON CONFLICT (order_id) DO UPDATE SET revenue = excluded.revenue";

  private PostgresJobs() {}

  static void insert() throws SQLException {
    withOffsetsInKafka("", "");
  }

  static void upsert() throws SQLException {
    withOffsetsInKafka(KEY, UPDATE);
  }

  /** The consumer commits by its timer, and a second thread upserts what it has read. */
  static void upsertInBackground() throws SQLException {
    ExecutorService writer = Executors.newSingleThreadExecutor();
    try (KafkaConsumer<byte[], byte[]> consumer = subscribed(Map.of("enable.auto.commit", true));
        Connection database = connect(KEY)) {
      while (true) {
        ConsumerRecords<byte[], byte[]> records = consumer.poll(POLL);
        writer.execute(
            () -> {
              try {
                write(database, records, UPDATE);
              } catch (SQLException e) {
                System.err.println(e);
                System.exit(1);
              }
            });
      }
    }
  }

  /**
   * Stores the offsets with the rows. Each update is a compare-and-set, which fences other
   * instances.
   */
  static void storeOffsets() throws SQLException {
    String offsets = variable("OUTPUT_TABLE") + "_offsets";
    try (KafkaConsumer<byte[], byte[]> consumer = consumer(Map.of());
        Connection database = connect("");
        Statement statement = database.createStatement();
        PreparedStatement advance =
            database.prepareStatement(
                "UPDATE " + offsets + " SET next = ? WHERE partition = ? AND next = ?")) {
      List<TopicPartition> partitions = assignAll(consumer, variable("TOPIC"));
      statement.execute(
          "CREATE TABLE IF NOT EXISTS "
              + offsets
              + " AS SELECT generate_series(0, "
              + (partitions.size() - 1)
              + ") AS partition, 0::bigint AS next");
      Map<Integer, Long> next = new HashMap<>();
      try (ResultSet stored = statement.executeQuery("SELECT partition, next FROM " + offsets)) {
        while (stored.next()) {
          next.put(stored.getInt(1), stored.getLong(2));
        }
      }
      database.commit();
      partitions.forEach(
          partition -> consumer.seek(partition, requireNonNull(next.get(partition.partition()))));
      while (true) {
        ConsumerRecords<byte[], byte[]> records = consumer.poll(POLL);
        for (Map.Entry<TopicPartition, OffsetAndMetadata> read : records.nextOffsets().entrySet()) {
          advance.setLong(1, read.getValue().offset());
          advance.setInt(2, read.getKey().partition());
          advance.setLong(
              3, requireNonNull(next.put(read.getKey().partition(), read.getValue().offset())));
          if (advance.executeUpdate() == 0) {
            throw new IllegalStateException("Another copy has taken over");
          }
        }
        write(database, records, "");
      }
    }
  }

  private static void withOffsetsInKafka(String key, String onConflict) throws SQLException {
    try (KafkaConsumer<byte[], byte[]> consumer = subscribed(Map.of());
        Connection database = connect(key)) {
      while (true) {
        write(database, consumer.poll(POLL), onConflict);
        consumer.commitSync();
      }
    }
  }

  private static Connection connect(String key) throws SQLException {
    Connection database = DriverManager.getConnection(variable("OUTPUT"));
    try (Statement statement = database.createStatement()) {
      statement.execute(
          "CREATE TABLE IF NOT EXISTS "
              + variable("OUTPUT_TABLE")
              + " (order_id text, city text, revenue numeric(12, 2), order_ts timestamptz"
              + key
              + ")");
    }
    database.setAutoCommit(false);
    return database;
  }

  private static void write(
      Connection database, ConsumerRecords<byte[], byte[]> records, String onConflict)
      throws SQLException {
    try (PreparedStatement insert =
        database.prepareStatement(
            "INSERT INTO " + variable("OUTPUT_TABLE") + " VALUES (?, ?, ?, ?)" + onConflict)) {
      for (ConsumerRecord<byte[], byte[]> record : records) {
        EnrichedOrder order = EnrichedOrder.of(record.value());
        insert.setString(1, order.orderId());
        insert.setString(2, order.city());
        insert.setBigDecimal(3, order.revenue());
        insert.setObject(4, order.orderTs().atOffset(ZoneOffset.UTC));
        insert.addBatch();
      }
      insert.executeBatch();
    }
    database.commit();
  }
}
