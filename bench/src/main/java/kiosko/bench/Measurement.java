package kiosko.bench;

import com.google.common.base.Splitter;
import com.google.common.math.Quantiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.ToDoubleFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import kiosko.core.time.StopSignal;

/**
 * One whole process, from its start to its exit. CPU and memory are sampled from Linux's /proc.
 *
 * @param peakBytes resident, apart from mapped files
 * @param stolen the share of the cores' time that a hypervisor gave to other machines meanwhile
 */
record Measurement(double seconds, double cpuSeconds, long peakBytes, double stolen) {
  private static final Pattern RESIDENT = Pattern.compile("RssAnon:\\s*(\\d+) kB");

  static Measurement of(Workbench bench, List<String> command)
      throws IOException, InterruptedException {
    return of(bench, command, new StopSignal());
  }

  /** For a command that runs until it is stopped. */
  static Measurement of(Workbench bench, List<String> command, StopSignal stop)
      throws IOException, InterruptedException {
    double stolenBefore = stolenSeconds();
    long started = System.nanoTime();
    Process process = bench.start(command);
    double cpu = 0;
    long peak = 0;
    while (!process.waitFor(50, TimeUnit.MILLISECONDS)) {
      cpu = process.info().totalCpuDuration().map(total -> total.toMillis() / 1000.0).orElse(cpu);
      peak = Math.max(peak, residentBytes(process));
      if (stop.isRaised()) {
        process.destroy();
        process.waitFor();
      }
    }
    if (process.exitValue() != 0) {
      throw new IllegalStateException(
          "A contender exited with " + process.exitValue() + "; see " + bench.log());
    }
    double seconds = (System.nanoTime() - started) / 1e9;
    return new Measurement(
        seconds,
        cpu,
        peak,
        (stolenSeconds() - stolenBefore) / seconds / Runtime.getRuntime().availableProcessors());
  }

  static double median(List<Measurement> runs, ToDoubleFunction<Measurement> figure) {
    return Quantiles.median().compute(runs.stream().mapToDouble(figure).toArray());
  }

  private static long residentBytes(Process process) {
    try {
      Matcher peak =
          RESIDENT.matcher(Files.readString(Path.of("/proc/" + process.pid() + "/status")));
      return peak.find() ? Long.parseLong(peak.group(1)) * 1024 : 0;
    } catch (IOException justEnded) {
      return 0;
    }
  }

  private static double stolenSeconds() throws IOException {
    Path ticks = Path.of("/proc/stat");
    return Files.notExists(ticks)
        ? 0
        : Long.parseLong(
                Splitter.on(' ')
                    .omitEmptyStrings()
                    .splitToList(Files.readAllLines(ticks).get(0))
                    .get(8))
            / 100.0;
  }
}
