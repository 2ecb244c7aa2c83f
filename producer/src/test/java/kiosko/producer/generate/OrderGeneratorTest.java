package kiosko.producer.generate;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import kiosko.inputs.dimension.LoadedPipeline;
import kiosko.producer.generate.RecordGenerator.Role;
import kiosko.schemas.pipeline.PipelineFile;
import kiosko.schemas.wire.RawRecord;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.LongRange;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.DecoderFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class OrderGeneratorTest {
  private static OrderGenerator kiosko(long seed) {
    return new OrderGenerator(DataSet.of(seed, Catalog.KIOSKO, Dirt.NONE));
  }

  @Property(seed = "1", tries = 200)
  void eachFranchiseHasSixteenThirteenAndElevenOrdersByStore(
      @ForAll long seed, @ForAll @LongRange(max = 250_000_000) long franchise) {
    List<Order> orders =
        LongStream.range(franchise * 40, franchise * 40 + 40)
            .mapToObj(kiosko(seed)::order)
            .toList();

    assertThat(orders.stream().collect(groupingBy(Order::storeId, Collectors.counting())))
        .isEqualTo(Map.of("S01", 16L, "S02", 13L, "S03", 11L));
    assertThat(orders).extracting(Order::franchiseId).containsOnly((int) franchise + 1);
    assertThat(orders).extracting(Order::orderId).doesNotHaveDuplicates();
    assertThat(orders)
        .extracting(order -> Instant.ofEpochMilli(order.orderTs()).toString())
        .allMatch(time -> time.matches("2026-01-(0[5-9]|1[01])T.*"));
  }

  @Property(seed = "2", tries = 200)
  void anOrderDependsOnItsSeedAndNumberAloneAndItsIdGivesBoth(
      @ForAll long seed, @ForAll @LongRange(max = 1L << 50) long number) {
    Order order = kiosko(seed).order(number);

    assertThat(kiosko(seed).order(number)).isEqualTo(order);
    assertThat(kiosko(seed).numberIn(ByteBuffer.wrap(order.orderId().getBytes(UTF_8))))
        .isEqualTo(number);
    assertThat(kiosko(seed + 1).numberIn(ByteBuffer.wrap(order.orderId().getBytes(UTF_8))))
        .isEqualTo(-1);
  }

  @Property(seed = "3", tries = 200)
  void avrosOwnReaderReadsAnOrderBack(
      @ForAll long seed, @ForAll @LongRange(max = 1L << 50) long number) throws IOException {
    Order order = kiosko(seed).order(number);
    BinaryDecoder decoder =
        DecoderFactory.get()
            .binaryDecoder(
                new OrderEncoder(DataSet.of(seed, Catalog.KIOSKO, Dirt.NONE)).encode(order), null);

    GenericRecord read =
        new GenericDatumReader<GenericRecord>(PipelineFile.builtIn().pipeline().avroSchema())
            .read(null, decoder);

    assertThat(
            new Order(
                read.get("order_id").toString(),
                (int) read.get("franchise_id"),
                read.get("store_id").toString(),
                read.get("product_id").toString(),
                (int) read.get("quantity"),
                (double) read.get("unit_price"),
                (long) read.get("order_ts")))
        .isEqualTo(order);
    assertThat(decoder.isEnd()).isTrue();
  }

  @Test
  void dirtComesAtItsShareAndInEveryVariety() {
    RecordGenerator generator =
        new RecordGenerator(DataSet.of(1, Catalog.KIOSKO, new Dirt(0.1, 0.1, 0.1, 0, 0.1)));
    Map<String, Integer> seen = new TreeMap<>();
    long[] current = {0};
    RecordEmitter emitter =
        new RecordEmitter() {
          @Override
          public void send(byte[] key, byte[] value) {
            long number = generator.numberIn(ByteBuffer.wrap(key));
            Role role = generator.roleOf(number, RawRecord.wrap(value));
            seen.merge(number < current[0] ? "much later" : role.name(), 1, Integer::sum);
          }

          @Override
          public void sendToOtherPartition(byte[] key, byte[] value) {
            seen.merge("elsewhere", 1, Integer::sum);
          }

          @Override
          public void sendAndAbort(byte[] key, byte[] value) {
            seen.merge("aborted", 1, Integer::sum);
          }
        };
    for (; current[0] < 30_000; current[0]++) {
      generator.emit(current[0], emitter);
    }

    assertThat(List.of(seen.get("MALFORMED"), seen.get("UNMATCHED"), seen.get("aborted")))
        .allSatisfy(count -> assertThat(count).isCloseTo(3000, withinPercentage(8)));
    assertThat(List.of(seen.get("ORDER") - 30_000, seen.get("much later"), seen.get("elsewhere")))
        .allSatisfy(count -> assertThat(count).isCloseTo(1000, withinPercentage(12)));
  }

  @Test
  void skewFollowsZipfAndTheWrittenWorldKnowsEveryKey(@TempDir Path folder) {
    Catalog catalog = new Catalog(100, 1500, 1);
    List<Order> orders =
        LongStream.range(0, 50_000)
            .mapToObj(new OrderGenerator(DataSet.of(1, catalog, Dirt.NONE))::order)
            .toList();
    Map<String, Long> byStore =
        orders.stream().collect(groupingBy(Order::storeId, Collectors.counting()));
    LoadedPipeline loaded =
        LoadedPipeline.load(
            PipelineFile.load(CatalogFiles.write(DataSet.Kind.KIOSKO, catalog, "sales", folder)));

    assertThat((double) byStore.get("S01") / byStore.get("S04")).isCloseTo(4, withinPercentage(8));
    assertThat(loaded.pipeline().topic()).isEqualTo("sales");
    assertThat(loaded.dimensions().get(1).rows().stream().map(row -> row.get(0)).collect(toSet()))
        .hasSize(1500)
        .containsAll(orders.stream().map(Order::productId).collect(toSet()));
    assertThat(CatalogFiles.describes(loaded, DataSet.of(1, catalog, Dirt.NONE))).isTrue();
    assertThat(CatalogFiles.describes(loaded, DataSet.of(1, Catalog.KIOSKO, Dirt.NONE))).isFalse();
  }
}
