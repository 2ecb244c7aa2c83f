package kiosko.tables.delta;

import java.io.IOException;
import java.util.List;
import java.util.function.Predicate;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** A table that Kiosko did not write. */
public interface ForeignRows {
  StructType columns();

  /** Hands over the named columns of each row, as Java values, until {@code more} returns false. */
  void readWhile(List<String> names, Predicate<@Nullable Object[]> more) throws IOException;
}
