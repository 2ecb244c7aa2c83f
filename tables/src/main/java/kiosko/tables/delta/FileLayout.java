package kiosko.tables.delta;

import java.io.Serializable;
import java.util.List;
import java.util.Set;
import kiosko.tables.spark.Catalyst;
import kiosko.tables.storage.OutFolder;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.StructType;

/**
 * How the files of one table are written.
 *
 * @param distinctColumns those whose values hardly repeat, where a dictionary is wasted work
 */
public record FileLayout(OutFolder out, Path table, StructType columns, Set<String> distinctColumns)
    implements Serializable {
  public DataFileWriter newFile(long sequence) {
    return new DataFileWriter(this, sequence);
  }

  /** Writes rows of these columns as they are: a file for each partition that has any. */
  public List<DataFile> write(Dataset<Row> rows, long sequence) {
    FileLayout lenient = new FileLayout(out, table, columns.asNullable(), distinctColumns);
    return Catalyst.internalRows(rows)
        .mapPartitions(
            partition -> {
              try (DataFileWriter writer = lenient.newFile(sequence)) {
                while (partition.hasNext()) {
                  writer.write(partition.next());
                }
                return writer.finish().stream().iterator();
              }
            })
        .collect();
  }
}
