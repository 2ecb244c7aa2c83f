package kiosko.producer.generate;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import java.time.Instant;
import java.util.Arrays;
import kiosko.schemas.pipeline.Pipeline.WireFormat;
import kiosko.schemas.wire.Framing;
import org.apache.avro.io.BinaryData;

/** Writes generated orders as {@code order.avsc} lays them out, or as JSON. Not thread-safe. */
final class OrderEncoder {
  private final boolean json;
  private final byte[] buffer;
  private final int start;

  OrderEncoder(DataSet dataSet) {
    this.json = dataSet.wireFormat() == WireFormat.JSON;
    byte[] header =
        switch (dataSet.wireFormat()) {
          case CONFLUENT -> Framing.confluentHeader(dataSet.schemaId());
          case AVRO, JSON -> new byte[0];
        };
    this.buffer = Arrays.copyOf(header, 256);
    this.start = header.length;
  }

  byte[] encode(Order order) {
    return json ? asJson(order) : fields(order, order.orderId().length());
  }

  /** A record whose first field claims to be 2 GiB long. */
  byte[] encodeWithHugeLength(Order order) {
    return fields(order, Integer.MAX_VALUE - 16);
  }

  private byte[] fields(Order order, int idLength) {
    int end = text(order.orderId(), idLength, start);
    end += BinaryData.encodeInt(order.franchiseId(), buffer, end);
    end = text(order.storeId(), order.storeId().length(), end);
    end = text(order.productId(), order.productId().length(), end);
    end += BinaryData.encodeInt(order.quantity(), buffer, end);
    end += BinaryData.encodeDouble(order.unitPrice(), buffer, end);
    end += BinaryData.encodeLong(order.orderTs(), buffer, end);
    return Arrays.copyOf(buffer, end);
  }

  private int text(String ascii, int declaredLength, int position) {
    int first = position + BinaryData.encodeInt(declaredLength, buffer, position);
    for (int i = 0; i < ascii.length(); i++) {
      buffer[first + i] = (byte) ascii.charAt(i);
    }
    return first + ascii.length();
  }

  private static byte[] asJson(Order order) {
    return JsonNodeFactory.instance
        .objectNode()
        .put("order_id", order.orderId())
        .put("franchise_id", order.franchiseId())
        .put("store_id", order.storeId())
        .put("product_id", order.productId())
        .put("quantity", order.quantity())
        .put("unit_price", order.unitPrice())
        .put("order_ts", Instant.ofEpochMilli(order.orderTs()).toString())
        .toString()
        .getBytes(UTF_8);
  }
}
