package kiosko.job.metrics;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.prometheus.metrics.expositionformats.PrometheusTextFormatWriter;
import io.prometheus.metrics.model.snapshots.CounterSnapshot;
import io.prometheus.metrics.model.snapshots.CounterSnapshot.CounterDataPointSnapshot;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot.GaugeDataPointSnapshot;
import io.prometheus.metrics.model.snapshots.Labels;
import io.prometheus.metrics.model.snapshots.MetricSnapshots;
import io.prometheus.metrics.model.snapshots.Quantiles;
import io.prometheus.metrics.model.snapshots.SummarySnapshot;
import io.prometheus.metrics.model.snapshots.SummarySnapshot.SummaryDataPointSnapshot;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.function.DoubleUnaryOperator;

/** The values of one scrape. The Prometheus client is first loaded here, not at start-up. */
final class Scrape {
  private static final String PREFIX = "kiosko_";

  private final MetricSnapshots.Builder metrics = MetricSnapshots.builder();

  void gauge(String name, String help, Number value) {
    gauge(name, help, Map.of(Labels.EMPTY, value));
  }

  void gauge(String name, String help, Map<Labels, ? extends Number> values) {
    GaugeSnapshot.Builder gauge = GaugeSnapshot.builder().name(PREFIX + name).help(help);
    values.forEach(
        (labels, value) ->
            gauge.dataPoint(new GaugeDataPointSnapshot(value.doubleValue(), labels, null)));
    metrics.metricSnapshot(gauge.build());
  }

  /** The client adds {@code _total} to the name. */
  void counter(String name, String help, long value) {
    var point = CounterDataPointSnapshot.builder().value((double) value).build();
    metrics.metricSnapshot(
        CounterSnapshot.builder().name(PREFIX + name).help(help).dataPoint(point).build());
  }

  void summary(String name, String help, long count, double sum, DoubleUnaryOperator quantile) {
    Quantiles.Builder quantiles = Quantiles.builder();
    List.of(0.5, 0.99).forEach(rank -> quantiles.quantile(rank, quantile.applyAsDouble(rank)));
    var point =
        SummaryDataPointSnapshot.builder()
            .count(count)
            .sum(sum)
            .quantiles(quantiles.build())
            .build();
    metrics.metricSnapshot(
        SummarySnapshot.builder().name(PREFIX + name).help(help).dataPoint(point).build());
  }

  String text() throws IOException {
    ByteArrayOutputStream text = new ByteArrayOutputStream();
    PrometheusTextFormatWriter.create().write(text, metrics.build());
    return text.toString(UTF_8);
  }
}
