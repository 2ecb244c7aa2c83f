package kiosko.tests.job;

import static java.nio.charset.StandardCharsets.UTF_8;
import static kiosko.core.text.Text.format;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.primitives.Bytes;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import kiosko.audit.check.SparkValues;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.pipeline.PipelineParser;
import kiosko.schemas.registry.SchemaRegistry;
import kiosko.schemas.wire.Framing;
import kiosko.schemas.wire.RawRecord;
import kiosko.simulator.reference.ReferenceDecoder;
import kiosko.spark.row.SparkTypes;
import kiosko.tests.fixture.Orders;
import kiosko.tests.fixture.TestRegistry;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.lifecycle.AfterContainer;
import org.apache.avro.Conversions;
import org.apache.avro.Schema;
import org.apache.avro.data.TimeConversions;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.util.Utf8;

/**
 * Both decoders against Avro's own reader. Each seed makes a reader's schema, and a writer's that
 * differs from it as schemas do over time: members gone, added, renamed, reordered and promoted.
 */
class AvroResolutionTest {
  private static final TestRegistry REGISTRY = new TestRegistry();

  /** A type as the reader has it, one that a writer may have in its place, and a default. */
  private record Leaf(String column, String reader, String writer, String fallback) {}

  private static final String MILLIS = "{'type':'long','logicalType':'timestamp-millis'}";
  private static final String MICROS = "{'type':'long','logicalType':'timestamp-micros'}";
  private static final String DATE = "{'type':'int','logicalType':'date'}";
  private static final String MONEY =
      "{'type':'bytes','logicalType':'decimal','precision':9,'scale':2}";
  private static final List<Leaf> LEAVES =
      List.of(
          new Leaf("string", "'string'", "'string'", "'none'"),
          new Leaf("string", "'string'", "'bytes'", "'é'"),
          new Leaf("int", "'int'", "'int'", "10"),
          new Leaf("long", "'long'", "'int'", "-7"),
          new Leaf("long", "'long'", MILLIS, "5000000000"),
          new Leaf("double", "'double'", "'long'", "0.5"),
          new Leaf("double", "'double'", "'float'", "2"),
          new Leaf("boolean", "'boolean'", "'boolean'", "true"),
          new Leaf("timestamp", MILLIS, MILLIS, "1700000000000"),
          new Leaf("timestamp", MILLIS, "'long'", "0"),
          new Leaf("timestamp", MICROS, MICROS, "1"),
          new Leaf("date", DATE, "'int'", "20000"),
          new Leaf("decimal(9,2)", MONEY, MONEY, "'\\u0001\\u00ff'"),
          new Leaf("decimal(9,2)", MONEY, "'bytes'", "'\\u00ff'"),
          new Leaf(
              "string",
              "{'type':'enum','name':'NAME','symbols':['OTHER','A','B'],'default':'OTHER'}",
              "{'type':'enum','name':'NAME','symbols':['C','B','A']}",
              "'B'"));

  @AfterContainer
  static void stopRegistry() {
    REGISTRY.close();
  }

  @Property(seed = "5", tries = 400)
  void eachFieldIsWhatAvrosReaderGives(@ForAll long seed) throws IOException {
    Random random = new Random(seed);
    Generator generator = new Generator(random);
    Part root = generator.record(List.of());
    Schema reader = new Schema.Parser().parse(root.reader.replace('\'', '"'));
    Schema writer = new Schema.Parser().parse(root.writer.replace('\'', '"'));
    Pipeline pipeline =
        PipelineParser.parse(
            new Pipeline.Source(
                "p",
                "format: confluent\nregistry: "
                    + REGISTRY.url()
                    + "\nschema: s\nid: id\nfields:\n  id: long\n"
                    + String.join("", generator.fields),
                reader.toString()));
    GenericData model = new GenericData();
    model.addLogicalTypeConversion(new Conversions.DecimalConversion());
    model.addLogicalTypeConversion(new TimeConversions.DateConversion());
    model.addLogicalTypeConversion(new TimeConversions.TimestampMillisConversion());
    model.addLogicalTypeConversion(new TimeConversions.TimestampMicrosConversion());
    model.setFastReaderEnabled(false);
    SchemaRegistry registry = SchemaRegistry.of(pipeline, "sales", Map.of()).orElseThrow();
    JobDecoder job = new JobDecoder(pipeline, registry);
    ReferenceDecoder audit = new ReferenceDecoder(pipeline, registry, new SparkValues());

    for (int i = 0; i < 10; i++) {
      Object[] members =
          writer.getFields().stream().map(member -> datum(member.schema(), random)).toArray();
      byte[] bytes = Orders.avro(writer, members);
      Object record =
          new GenericDatumReader<>(writer, reader, model)
              .read(null, DecoderFactory.get().binaryDecoder(bytes, null));
      Object[] expected =
          pipeline.fields().stream()
              .map(field -> SparkTypes.internal(field.type(), valueAt(record, field.from())))
              .toArray();
      byte[] framed =
          Bytes.concat(Framing.confluentHeader(REGISTRY.register(writer.toString())), bytes);

      assertThat(job.decode(framed))
          .as("%s%nas %s%n%s", writer, reader, record)
          .containsExactly(expected);
      assertThat(audit.order(RawRecord.ofValue(framed))).containsExactly(expected);
    }
  }

  private static Object valueAt(Object datum, List<String> path) {
    for (String name : path) {
      datum =
          datum instanceof GenericRecord record
              ? record.get(name)
              : datum instanceof Map<?, ?> map ? map.get(new Utf8(name)) : null;
    }
    return datum instanceof CharSequence || datum instanceof GenericData.EnumSymbol
        ? datum.toString()
        : datum;
  }

  private static Object datum(Schema schema, Random random) {
    return switch (schema.getType()) {
      case NULL -> null;
      case UNION -> datum(schema.getTypes().get(random.nextInt(schema.getTypes().size())), random);
      case RECORD ->
          Orders.record(
              schema,
              schema.getFields().stream().map(member -> datum(member.schema(), random)).toArray());
      case MAP -> {
        Map<String, Object> map = new HashMap<>();
        for (String key : List.of("key", "other")) {
          if (random.nextInt(4) > 0) {
            map.put(key, datum(schema.getValueType(), random));
          }
        }
        yield map;
      }
      case ARRAY -> Collections.nCopies(random.nextInt(3), datum(schema.getElementType(), random));
      case ENUM ->
          new GenericData.EnumSymbol(schema, schema.getEnumSymbols().get(random.nextInt(3)));
      case STRING -> "ñ" + random.nextInt(100);
      case BYTES -> ByteBuffer.wrap(Integer.toString(random.nextInt(1000)).getBytes(UTF_8));
      case INT -> 15_000 + random.nextInt(10_000);
      case LONG -> 1_500_000_000_000L + random.nextInt();
      case FLOAT -> random.nextInt(1000) / 8f;
      default -> random.nextBoolean();
    };
  }

  /** One type in both schemas, as JSON with single quotes. */
  private record Part(String reader, String writer, String fallback) {}

  private static final class Generator {
    final Random random;
    final List<String> fields = new ArrayList<>();
    int names;

    Generator(Random random) {
      this.random = random;
    }

    Part record(List<String> path) {
      List<String> reader = new ArrayList<>();
      List<String> writer =
          new ArrayList<>(List.of("{'name':'unread','type':{'type':'array','items':'string'}}"));
      List<String> fallback = new ArrayList<>();
      if (path.isEmpty()) {
        reader.add("{'name':'id','type':'long'}");
        writer.addAll(List.of("{'name':'id','type':'long'}", "{'name':'ID','type':'string'}"));
      }
      for (int left = 1 + random.nextInt(4); left > 0; left--) {
        // Neighbours differ only in their case.
        String name = (left % 2 == 0 ? "m" : "M") + (left + 1) / 2;
        Part part = nullable(any(Stream.concat(path.stream(), Stream.of(name)).toList()));
        reader.add(
            format(
                "{'name':'%s','type':%s,'default':%s,'aliases':['was_%d']}",
                name, part.reader, part.fallback, left));
        if (random.nextInt(4) > 0) {
          writer.add(
              format(
                  "{'name':'%s','type':%s}",
                  random.nextInt(4) > 0 ? name : "was_" + left, part.writer));
        }
        if (random.nextBoolean()) {
          fallback.add(format("'%s':%s", name, part.fallback));
        }
      }
      Collections.shuffle(writer, random);
      String template = "{'type':'record','name':'R" + names++ + "','fields':[%s]}";
      return new Part(
          template.replace("%s", String.join(",", reader)),
          template.replace("%s", String.join(",", writer)),
          "{" + String.join(",", fallback) + "}");
    }

    private Part any(List<String> path) {
      int choice = path.size() < 3 ? random.nextInt(6) : 2;
      if (choice == 0) {
        return record(path);
      }
      if (choice == 1) {
        Part value = nullable(any(Stream.concat(path.stream(), Stream.of("key")).toList()));
        return new Part(
            "{'type':'map','values':" + value.reader + "}",
            "{'type':'map','values':" + value.writer + "}",
            random.nextBoolean() ? "{}" : "{'key':" + value.fallback + "}");
      }
      Leaf leaf = LEAVES.get(random.nextInt(LEAVES.size()));
      String name = "E" + names++;
      fields.add(
          format(
              "  f%d: {type: '%s?', from: %s}%n",
              fields.size(), leaf.column, String.join(".", path)));
      return new Part(
          leaf.reader.replace("NAME", name), leaf.writer.replace("NAME", name), leaf.fallback);
    }

    /** The default may be of either branch, whichever comes first. */
    private Part nullable(Part part) {
      if (random.nextBoolean()) {
        return part;
      }
      String fallback = random.nextBoolean() ? "null" : part.fallback;
      // Avro's reader takes a default of null for a record, a map or an enum that comes before it.
      boolean misleadsAvro = fallback.equals("null") && part.reader.startsWith("{");
      return new Part(
          misleadsAvro ? "['null'," + part.reader + "]" : withNull(part.reader),
          random.nextBoolean() ? withNull(part.writer) : part.writer,
          fallback);
    }

    private String withNull(String type) {
      return random.nextBoolean() ? "['null'," + type + "]" : "[" + type + ",'null']";
    }
  }
}
