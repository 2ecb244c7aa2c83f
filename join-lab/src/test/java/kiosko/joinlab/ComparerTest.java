package kiosko.joinlab;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import kiosko.producer.generate.Catalog;
import kiosko.schemas.pipeline.PipelineFile;
import kiosko.spark.session.SparkSettings;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ComparerTest {
  @Test
  void largeSumsOfDoublesAgreeInWhateverOrderTheyAreAdded(@TempDir Path folder) throws IOException {
    Files.writeString(folder.resolve("stores.csv"), "store,city\na,Cali\nb,Lima\nc,Quito\n");
    Path pipeline =
        Files.writeString(
            folder.resolve("pipeline.yaml"),
            """
            format: json
            fields: {id: string, store: string, price: double, at: timestamp}
            id: id
            dimensions: [{path: stores.csv, join: {store: store}}]
            columns: {revenue: price * 1e10 / 3}
            report: {time: at}
            """);
    JoinLab lab =
        new JoinLab(
            PipelineFile.load(pipeline),
            new JoinLab.Orders(4000, Catalog.KIOSKO, null),
            null,
            SparkSettings.LOCAL);

    Comparison comparison = Comparer.compare(lab, null, List.of(2), progress -> {});

    assertThat(comparison.orders()).isEqualTo(4000);
    assertThat(comparison.differing()).isZero();
  }
}
