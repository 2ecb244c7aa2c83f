package kiosko.schemas.pipeline;

import static java.util.Objects.requireNonNullElse;
import static kiosko.core.text.Text.format;

import com.google.errorprone.annotations.FormatMethod;
import java.io.StringReader;
import java.io.StringWriter;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import kiosko.core.failure.Causes;
import kiosko.core.failure.RefusedException;
import kiosko.core.text.Durations;
import kiosko.core.text.Names;
import org.jspecify.annotations.Nullable;
import org.yaml.snakeyaml.LoaderOptions;
import org.yaml.snakeyaml.Yaml;
import org.yaml.snakeyaml.error.MarkedYAMLException;
import org.yaml.snakeyaml.error.YAMLException;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.NodeTuple;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.SequenceNode;
import org.yaml.snakeyaml.nodes.Tag;

/** A part of a YAML file that knows its line. Scalars stay text: {@code 007} is never 7. */
record YamlNode(String file, String key, int line, Node node) {
  private YamlNode(String file, String key, Node start, Node node) {
    this(file, key, start.getStartMark().getLine() + 1, node);
  }

  @SuppressWarnings("UnusedException") // The cause quotes the line, which may hold a password.
  static YamlNode parse(String file, String text) {
    try {
      Node root = new Yaml(new LoaderOptions()).compose(new StringReader(text));
      if (root == null) {
        throw new RefusedException("%s is empty. Write one with: kiosko init ORDERS.csv", file);
      }
      return new YamlNode(file, "the file", root, root);
    } catch (MarkedYAMLException e) {
      int line = e.getProblemMark().getLine() + 1;
      // What looks like an alias or a tag may be a password.
      String problem =
          e.getProblem()
              .replaceFirst(
                  "(undefined alias|tag is not allowed|undefined tag handle).*",
                  "$1. Put a value that starts with * or ! in quotes");
      String advice =
          problem.endsWith("got ?") ? " Inside braces, put such a type in quotes: \"int?\"." : "";
      throw new RefusedException(
          "%s, line %d: this is not valid YAML: %s.%s", file, line, problem, advice);
    } catch (YAMLException | NumberFormatException e) {
      throw new RefusedException(e, "%s is not valid YAML: %s.", file, Causes.reason(e));
    }
  }

  String place() {
    return file + ", line " + line;
  }

  @FormatMethod
  RefusedException mistake(String message, Object... values) {
    return new RefusedException("%s: %s", place(), format(message, values));
  }

  boolean isMap() {
    return node instanceof MappingNode;
  }

  String text() {
    if (node instanceof ScalarNode scalar && !isBlank()) {
      return scalar.getValue();
    }
    throw mistake("%s needs a single value.", key);
  }

  /** The value of a key, in lower case. The first choice is the default. */
  String choice(String name, String... choices) {
    return find(name).map(value -> value.choice(List.of(choices))).orElse(choices[0]);
  }

  /** The constant that a key names, or else {@code fallback}. */
  <E extends Enum<E>> E choice(String name, E fallback) {
    List<E> all = List.of(fallback.getDeclaringClass().getEnumConstants());
    List<String> words = all.stream().map(each -> each.name().toLowerCase(Locale.ROOT)).toList();
    return find(name).map(value -> all.get(words.indexOf(value.choice(words)))).orElse(fallback);
  }

  private String choice(List<String> choices) {
    String chosen = text().toLowerCase(Locale.ROOT);
    if (!choices.contains(chosen)) {
      throw mistake("%s cannot be %s. %s", key, text(), Names.suggest(chosen, choices));
    }
    return chosen;
  }

  String topicName() {
    return check(() -> Names.requireTopicName(text()));
  }

  /** The value of a key, or else {@code fallback}. */
  Duration duration(String name, Duration fallback) {
    Duration length =
        find(name).map(value -> value.check(() -> Durations.parse(value.text()))).orElse(fallback);
    if (length.toSeconds() < 1 || length.toDays() > 7) {
      throw get(name).mistake("%s must be between 1s and 7d.", name);
    }
    return length;
  }

  /** Removes all other entries of a map. */
  void retain(String... keys) {
    if (node instanceof MappingNode mapping) {
      mapping
          .getValue()
          .removeIf(
              entry ->
                  !(entry.getKeyNode() instanceof ScalarNode name
                      && List.of(keys).contains(name.getValue())));
    }
  }

  /** As text again, without comments. */
  String toYaml() {
    StringWriter text = new StringWriter();
    new Yaml().serialize(node, text);
    return text.toString();
  }

  boolean bool() {
    return Set.of("true", "yes").contains(choice(List.of("true", "false", "yes", "no")));
  }

  /** Runs a parser, and reports its {@link IllegalArgumentException} as a mistake on this line. */
  <T> T check(Supplier<T> parser) {
    try {
      return parser.get();
    } catch (IllegalArgumentException e) {
      throw mistake("%s", requireNonNullElse(e.getMessage(), "this cannot be read."));
    }
  }

  /** A single value counts as a list of one. */
  List<YamlNode> items() {
    if (node instanceof SequenceNode sequence) {
      return sequence.getValue().stream().map(item -> new YamlNode(file, key, item, item)).toList();
    }
    return isBlank() ? List.of() : List.of(this);
  }

  List<YamlNode> entries() {
    if (isBlank()) {
      return List.of();
    }
    if (!(node instanceof MappingNode mapping)) {
      throw mistake("%s needs entries of the form name: value.", key);
    }
    Map<String, YamlNode> entries = new LinkedHashMap<>();
    for (NodeTuple tuple : mapping.getValue()) {
      String name = new YamlNode(file, "a key", tuple.getKeyNode(), tuple.getKeyNode()).text();
      YamlNode entry = new YamlNode(file, name, tuple.getKeyNode(), tuple.getValueNode());
      YamlNode earlier = entries.put(Names.normalize(name), entry);
      if (earlier != null) {
        throw entry.mistake("%s is already on line %d. Keep one.", name, earlier.line);
      }
    }
    return List.copyOf(entries.values());
  }

  YamlNode allowing(String... keys) {
    return requireKnown(keys, unknown -> unknown.suggestion(keys));
  }

  /** For a map that holds a secret, a part of which YAML may have taken for a key. */
  void allowingWithoutQuoting(String... keys) {
    requireKnown(
        keys,
        unknown ->
            unknown.isBlank()
                ? format(
                    "%s has a key other than %s. Put a value that has a comma in quotes.",
                    key, String.join(", ", keys))
                : unknown.suggestion(keys));
  }

  private String suggestion(String[] keys) {
    return format("unknown key %s. %s", key, Names.suggest(key, List.of(keys)));
  }

  private YamlNode requireKnown(String[] keys, Function<YamlNode, String> refusal) {
    for (YamlNode entry : entries()) {
      // What follows the colon may be a password.
      if (entry.key.contains(":")) {
        throw entry.mistake(
            "put a space after the colon of %s.", entry.key.replaceFirst("(?s):.*", ""));
      }
      if (!List.of(keys).contains(entry.key)) {
        throw entry.mistake("%s", refusal.apply(entry));
      }
    }
    return this;
  }

  Optional<YamlNode> find(String name) {
    return entries().stream().filter(entry -> entry.key.equals(name)).findFirst();
  }

  /** The entries under a key; none if it is absent. */
  List<YamlNode> entriesOf(String name) {
    return find(name).map(YamlNode::entries).orElse(List.of());
  }

  @Nullable String textOrNull(String name) {
    return find(name).map(YamlNode::text).orElse(null);
  }

  YamlNode get(String name) {
    return find(name).orElseThrow(() -> mistake("%s needs the key %s.", key, name));
  }

  /** Whether YAML has taken the start of its text, from an exclamation mark on, for a tag. */
  boolean isTagged() {
    return node.getTag().startsWith("!");
  }

  private boolean isBlank() {
    return node instanceof ScalarNode scalar
        && scalar.getTag().equals(Tag.NULL)
        && scalar.getValue().isEmpty();
  }
}
