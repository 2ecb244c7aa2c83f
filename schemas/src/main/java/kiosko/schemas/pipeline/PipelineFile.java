package kiosko.schemas.pipeline;

import static java.util.Objects.requireNonNull;

import com.google.common.io.CharStreams;
import java.io.IOException;
import java.io.Reader;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.URL;
import java.nio.charset.CharacterCodingException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystemNotFoundException;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import kiosko.core.failure.RefusedException;
import org.yaml.snakeyaml.reader.UnicodeReader;

/**
 * A pipeline and the place that its paths are relative to.
 *
 * @param queries of the dimensions that come from a database, by their position
 */
public record PipelineFile(Path file, Pipeline pipeline, Map<Integer, DatabaseQuery> queries) {
  public static PipelineFile load(Path file) {
    UnaryOperator<String> readSchema = name -> read(file.resolveSibling(name));
    return PipelineParser.parse(file, read(file), readSchema);
  }

  /** Kiosko's own pipeline, which is read from the jar as any other is from a folder. */
  public static synchronized PipelineFile builtIn() {
    URL url = requireNonNull(PipelineFile.class.getResource("/kiosko/pipeline/pipeline.yaml"));
    URI resource = URI.create(url.toString());
    try {
      return load(Path.of(resource));
    } catch (FileSystemNotFoundException notOpenYet) {
      try {
        FileSystem jar = FileSystems.newFileSystem(resource, Map.of());
        return load(jar.provider().getPath(resource));
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }

  /** Empty for a dimension that is not a file. */
  public Optional<Path> resolve(DimensionSpec dimension) {
    return dimension.source() instanceof DimensionSpec.File given
        ? Optional.of(file.resolveSibling(given.path()))
        : Optional.empty();
  }

  /** The text of a pipeline file or a schema file. */
  public static String read(Path file) {
    try (Reader reader = new UnicodeReader(Files.newInputStream(file))) {
      return CharStreams.toString(reader);
    } catch (CharacterCodingException e) {
      throw new RefusedException(
          e, "Cannot read %s: it is not UTF-8 text. Save it as UTF-8.", file);
    } catch (IOException e) {
      throw RefusedException.unreadable(file, e);
    }
  }
}
