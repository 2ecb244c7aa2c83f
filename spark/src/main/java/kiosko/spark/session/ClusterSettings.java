package kiosko.spark.session;

import static java.util.stream.Collectors.joining;
import static kiosko.core.failure.Setting.MASTER;

import com.google.common.base.Splitter;
import com.google.common.net.HostAndPort;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import kiosko.core.failure.Causes;
import kiosko.core.failure.RefusedException;
import org.apache.spark.SparkConf;

/** The settings that {@code spark-submit} would give a cluster, and those that our tasks need. */
final class ClusterSettings {
  /** Names the jar that holds Kiosko and all that Spark lacks. The launcher sets it. */
  private static final String JOB_JAR = "kiosko.job.jar";

  private static final Pattern STANDALONE = Pattern.compile("spark://([^,]+).*");

  private ClusterSettings() {}

  static void addTo(SparkConf conf) {
    // Spark generates one long method to join a row and derive its columns.
    conf.setIfMissing(
        "spark.executor.extraJavaOptions", "-XX:-DontCompileHugeMethods -Duser.timezone=UTC");
    String jar = System.getProperty(JOB_JAR);
    if (jar == null) {
      return;
    }
    // The launcher's class path is Kiosko's jar, and then those of KIOSKO_PLUGINS.
    String classPath = System.getProperty("java.class.path");
    Stream<String> plugins = Splitter.on(File.pathSeparator).splitToStream(classPath).skip(1);
    String own =
        Stream.concat(Stream.of(jar), plugins)
            .map(file -> Path.of(file).toUri().toString().replace(",", "%2C"))
            .collect(joining(","));
    String theirs = conf.get("spark.jars", "");
    conf.set("spark.jars", own + (theirs.isEmpty() ? "" : "," + theirs));
    Matcher master = STANDALONE.matcher(conf.get("spark.master"));
    if (master.matches() && !conf.contains("spark.driver.host")) {
      conf.set("spark.driver.host", addressTowards(master.group(1)));
    }
  }

  /** This machine's address on the route to the master, for executors to use. Nothing is sent. */
  private static String addressTowards(String master) {
    try (DatagramSocket route = new DatagramSocket()) {
      HostAndPort address = HostAndPort.fromString(master);
      route.connect(InetAddress.getByName(address.getHost()), address.getPort());
      return route.getLocalAddress().getHostAddress();
    } catch (IOException
        | UncheckedIOException
        | IllegalArgumentException
        | IllegalStateException e) {
      String reason = Causes.reason(e);
      throw new RefusedException(
          e,
          "Cannot find Spark's master %s: %s. Give %s as spark://HOST:PORT.",
          master,
          reason,
          MASTER);
    }
  }
}
