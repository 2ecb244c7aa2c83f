package kiosko.inputs.draft;

import static java.util.Comparator.comparing;
import static java.util.Comparator.comparingInt;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;
import static kiosko.core.text.Text.counted;
import static kiosko.core.text.Text.format;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.Lists;
import com.google.common.collect.SetMultimap;
import com.google.common.collect.Streams;
import com.google.common.collect.TreeMultimap;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import kiosko.core.failure.RefusedException;
import kiosko.core.text.Names;
import kiosko.inputs.draft.RecordSample.Keyed;
import kiosko.schemas.pipeline.Envelope;
import kiosko.schemas.pipeline.OrderShape;
import kiosko.schemas.value.Field;
import kiosko.schemas.value.ValueType;
import kiosko.schemas.wire.RecordTree;
import org.jspecify.annotations.Nullable;

/**
 * Guesses, from some records, where the order is in them, and its items, its id and its version.
 */
final class ShapeGuess {
  private static final List<String> ID_NAMES =
      List.of(
          "order_?id",
          "id",
          "(sale|receipt|invoice|transaction|purchase)_?id",
          "order_?(number|no|nr)",
          "uuid");
  private static final Pattern VERSION_NAME =
      Pattern.compile(
          "(?!.*(schema|api|app|event|client)_?version)(.*_)?(version|revision|seq|sequence)|(.*_)?(last)?(updated|modified|changed)(_?(at|on|time|ts))?");
  private static final Pattern ITEMS_NAME =
      Pattern.compile(".*(items?|lines?|products|positions|details)");
  private static final List<String> EVENT_NAMES =
      List.of("type", "event", "event_type", "eventType", "kind");
  private static final double MIN_SHARE_OF_MEMBERS = 0.7;

  /** Each takes a slot in every column, whether it has that member or not. */
  private static final int MAX_SAMPLED_ITEMS = 50_000;

  final List<String> doubts = new ArrayList<>();
  final boolean envelope;
  final Sample orders;
  final @Nullable Sample items;
  final List<String> itemsPath;
  final List<String> id;
  final List<String> version = new ArrayList<>();

  /** The id's field, if only the key has it. */
  @Nullable Field keyField;

  @Nullable String where;

  ShapeGuess(RecordSample sample) {
    List<Keyed> records = sample.records();
    this.envelope = most(records, record -> RecordTree.isEnvelope(record.value()));
    List<String> start =
        !envelope
                && most(
                    records,
                    record -> record.value().has("schema") && record.value().has("payload"))
            ? List.of("payload")
            : List.of();
    String member = envelope ? Envelope.AFTER : start.isEmpty() ? null : start.get(0);
    records =
        records.stream()
            .map(
                record ->
                    member == null
                        ? record
                        : new Keyed(record.key(), RecordTree.opened(record.value().path(member))))
            .filter(record -> record.value().isObject())
            .toList();
    if (records.isEmpty()) {
      throw new RefusedException(
          "None of the sampled records of %s holds an order.", sample.topic());
    }
    records = ordersAmong(records);
    TreeColumns columns = new TreeColumns(records.stream().map(Keyed::value).toList());
    this.orders = columns.sample("order", start, doubts::add);
    if (orders.columns.isEmpty()) {
      throw new RefusedException(
          "The sampled records of %s have no single value that could be an order's id.",
          sample.topic());
    }
    Optional<List<String>> array =
        columns.arrays().keySet().stream()
            .max(
                comparing(
                        (List<String> path) ->
                            ITEMS_NAME
                                .matcher(Names.normalize(path.get(path.size() - 1)))
                                .matches())
                    .thenComparingInt(path -> requireNonNull(columns.arrays().get(path)).size()));
    this.itemsPath = Stream.concat(start.stream(), array.orElse(List.of()).stream()).toList();
    this.items =
        array
            .map(
                path ->
                    new TreeColumns(
                            requireNonNull(columns.arrays().get(path)).stream()
                                .limit(MAX_SAMPLED_ITEMS)
                                .toList())
                        .sample("item", List.of(), doubts::add))
            .filter(found -> !found.columns.isEmpty())
            .orElse(null);
    if (columns.arrays().size() > 1) {
      doubts.add(
          format(
              "The orders have %d arrays of objects, and %s is taken for the items.",
              columns.arrays().size(), String.join(".", itemsPath)));
    }
    if (sample.unreadable() > 0) {
      doubts.add(
          format(
              "%s of the sample cannot be read, and would be malformed.",
              counted(sample.unreadable(), "record")));
    }
    this.id = id(records);
    if (!envelope) {
      guessVersion(records);
    }
  }

  /**
   * Where a member names each record's kind, the orders are the kinds that have most of the fullest
   * one's members.
   */
  private List<Keyed> ordersAmong(List<Keyed> records) {
    String name =
        EVENT_NAMES.stream()
            .filter(each -> most(records, record -> record.value().path(each).isTextual()))
            .findFirst()
            .orElse(null);
    if (name == null || envelope) {
      return records;
    }
    SetMultimap<String, String> members = TreeMultimap.create();
    records.forEach(
        record ->
            record
                .value()
                .fieldNames()
                .forEachRemaining(
                    member -> members.put(record.value().path(name).asText(), member)));
    Collection<String> fullest =
        Collections.max(members.asMap().values(), comparingInt(Collection::size));
    List<String> kinds =
        members.keySet().stream()
            .filter(
                kind ->
                    members.get(kind).stream().filter(fullest::contains).count()
                        >= MIN_SHARE_OF_MEMBERS * fullest.size())
            .toList();
    if (kinds.size() == members.keySet().size()) {
      return records;
    }
    where =
        Names.normalize(name)
            + kinds.stream()
                .map(kind -> "'" + kind.replaceAll("['\\\\]", "\\\\$0") + "'")
                .collect(joining(", ", " IN (", ")"));
    doubts.add(
        format(
            "The topic has other kinds of record too, by their %s. Check that 'where' keeps only orders: it cannot change later.",
            name));
    return records.stream()
        .filter(record -> kinds.contains(record.value().path(name).asText()))
        .toList();
  }

  private List<String> id(List<Keyed> records) {
    List<String> required =
        Field.names(orders.columns.stream().filter(this::isNearlyAlwaysThere).toList());
    JsonNode key = records.get(0).key();
    JsonNode inKey = key.has("payload") && key.has("schema") ? key.path("payload") : key;
    List<String> primary = Streams.stream(inKey.fieldNames()).map(Names::normalize).toList();
    if (envelope && !primary.isEmpty() && required.containsAll(primary)) {
      return primary;
    }
    Optional<String> named =
        ID_NAMES.stream()
            .flatMap(pattern -> required.stream().filter(name -> name.matches(pattern)))
            .findFirst();
    if (named.isPresent()) {
      return new ArrayList<>(List.of(named.get()));
    }
    boolean isText = most(records, record -> record.key().isTextual());
    boolean keyIsJson = !envelope && key.isObject() && key.size() == 1;
    // A key that many orders share, such as their store, is no id.
    if ((isText || keyIsJson)
        && 2 * records.stream().map(Keyed::key).distinct().count() > records.size()
        && !required.contains("order_id")) {
      keyField =
          Field.required("order_id", ValueType.STRING)
              .at(Field.Origin.KEY, Lists.newArrayList(key.fieldNames()));
      doubts.add("No field looks like an id, so the record's key is taken for it.");
      return new ArrayList<>(List.of(keyField.name()));
    }

    doubts.add("No field looks like an id. Those under id only tell the sampled records apart.");
    return new ArrayList<>(KeyGuess.id(orders));
  }

  private void guessVersion(List<Keyed> records) {
    Sample keyed = withKey(records);
    long different =
        records.stream()
            .map(record -> keyField == null ? record.value() : record)
            .distinct()
            .count();
    Optional<String> ordering =
        orders.columns.stream()
            .filter(
                column ->
                    isNearlyAlwaysThere(column)
                        && !id.contains(column.name())
                        && (column.type().isTime() || column.type().isWholeNumber()))
            .filter(
                column ->
                    VERSION_NAME.matcher(column.name()).matches()
                        || (column.type().isTime() && keyed.distinct(id) < different))
            .sorted(comparing(column -> !VERSION_NAME.matcher(column.name()).matches()))
            .map(Field::name)
            .filter(
                name ->
                    different - keyed.distinct(Names.append(id, name))
                        <= (VERSION_NAME.matcher(name).matches()
                            ? TreeColumns.MAX_SHARE_OF_STRAYS * different
                            : 0))
            .findFirst();
    if (ordering.isPresent()) {
      version.add(ordering.get());
      if (!VERSION_NAME.matcher(ordering.get()).matches()) {
        doubts.add(
            format(
                "%s comes again with a different %s, which is taken for its version: current keeps only the latest. If those records are lines of one order, remove version, and add what tells them apart to id.",
                id.get(0), ordering.get()));
      }
      long conflicts = different - keyed.distinct(Names.append(id, ordering.get()));
      if (conflicts > 0) {
        doubts.add(
            format(
                "%s of the sample would have the id and the version of another, with other values. If two changes can have one %s, end version with kafka_offset.",
                counted(conflicts, "record"), ordering.get()));
      }
      if (keyed.distinct(id) >= different) {
        doubts.add(
            format(
                "No sampled order changes, but %s suggests that they can, so it is the version.",
                ordering.get()));
      }
    } else if (keyed.distinct(id) < different) {
      if (items != null
          || Field.names(orders.columns).stream()
              .anyMatch(name -> name.matches(".*(status|state)"))) {
        version.add(OrderShape.OFFSET);
        doubts.add(
            "An id comes again with other values, and no field puts those in order, so the later record is taken for the newer version. That needs each id to stay in one partition.");
      } else {
        doubts.add(
            format(
                "%s comes again with other values. Those are taken for lines of one order, and more fields are under id. If they are changes, set version instead.",
                id.get(0)));
        KeyGuess.id(keyed).stream().filter(name -> !id.contains(name)).forEach(id::add);
      }
    }
  }

  /** The orders, with their id if only the key has it. */
  private Sample withKey(List<Keyed> records) {
    if (keyField == null) {
      return orders;
    }
    Map<Field, List<@Nullable String>> columns = new LinkedHashMap<>();
    columns.put(
        keyField,
        records.stream().<@Nullable String>map(record -> record.key().toString()).toList());
    orders.columns.stream()
        .filter(column -> !id.contains(column.name()))
        .forEach(column -> columns.put(column, orders.values(column.name())));
    return new Sample("order", records.size(), columns);
  }

  private boolean isNearlyAlwaysThere(Field column) {
    List<@Nullable String> values = orders.values(column.name());
    return Collections.frequency(values, null) <= TreeColumns.MAX_SHARE_OF_STRAYS * values.size();
  }

  private static boolean most(List<Keyed> records, Predicate<Keyed> test) {
    return 2 * records.stream().filter(test).count() > records.size();
  }
}
