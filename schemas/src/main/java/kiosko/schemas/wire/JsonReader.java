package kiosko.schemas.wire;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.io.SerializedString;
import com.google.common.primitives.Ints;
import java.io.IOException;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import kiosko.core.Limits;
import kiosko.core.text.Names;
import kiosko.core.text.Utf8Text;
import kiosko.schemas.value.Field;
import kiosko.schemas.value.Items;
import kiosko.schemas.value.PathStep;
import org.jspecify.annotations.Nullable;

/**
 * Pulls a pipeline's fields from the bytes of a JSON object in one pass. It checks what it skips,
 * so that a record is valid or not whichever fields are wanted. What one pass cannot settle, such
 * as a name in two spellings, and the wording of an error, are left to {@link JsonTree}. Not
 * thread-safe.
 */
public final class JsonReader implements PayloadReader {
  // Jackson's own check for duplicate keys would build a set for every object.
  private static final JsonFactory FACTORY = JsonTree.factory(Limits.MAX_NESTING);
  private static final int MAX_KEY_BYTES = 4 << 20;
  private static final int BYTES_PER_KEY = 300;
  // A shorter number has no exponent that a BigDecimal would refuse.
  private static final int MAX_HARMLESS_NUMBER = 10;
  private static final int MAX_SAFE_LONG_CHARS = 18;

  /**
   * A place in the object that some field's path passes through or ends at. The members of the
   * array of items are those of its elements.
   */
  private static final class Target {
    final Map<String, Target> members = new HashMap<>();
    final Set<String> spellings = new HashSet<>();
    int[] fields = {};
    int itemsField = -1;
    long lastSeenIn = -1;
    String lastSeenAs = "";

    void add(int field) {
      fields = Ints.concat(fields, new int[] {field});
    }
  }

  /**
   * A key that records have had at some place. They mostly have the same keys in the same order,
   * and Jackson confirms an expected key much sooner than it looks one up.
   */
  private static final class Key {
    final SerializedString name;
    final @Nullable Target target;
    final Map<String, Key> members = new HashMap<>();
    @Nullable Key firstMember;
    @Nullable Key next;
    long lastObject = -1;

    Key(String name, @Nullable Target target) {
      this.name = new SerializedString(name);
      this.target = target;
    }
  }

  private final Target targets = new Target();
  private final List<Field> fields;
  private final int[] inItem;
  private final JsonTree tree;
  private final JsonScalars[] scalars;
  // Two fields' names are the same once normalized.
  private final boolean hasSimilarNames;
  private Key root = new Key("", targets);
  private long keyBytes;
  // The number of the record or the item that is being read, and of the last that was begun.
  private long scope;
  private long scopes;
  private long objects;

  public JsonReader(List<Field> fields) {
    this(fields, Collections.nCopies(fields.size(), JsonScalars.OBJECTS));
  }

  /** There is one of {@code scalars} for each field. */
  public JsonReader(List<Field> fields, List<? extends JsonScalars> scalars) {
    List<List<PathStep>> steps = PathStep.pathsOf(fields);
    this.fields = fields;
    this.inItem = Field.ordinals(fields, field -> field.origin() == Field.Origin.ITEM);
    for (int field : Field.ordinals(fields, Field::isInValue)) {
      Target target = targetAt(targets, steps.get(field));
      if (fields.get(field).isOfItem()) {
        target.itemsField = field;
        IntStream.of(inItem).forEach(member -> targetAt(target, steps.get(member)).add(member));
      } else {
        target.add(field);
      }
    }
    this.tree = new JsonTree(fields);
    this.scalars = scalars.toArray(JsonScalars[]::new);
    this.hasSimilarNames =
        steps.stream().flatMap(List::stream).anyMatch(step -> !step.taken().isEmpty());
  }

  private static Target targetAt(Target from, List<PathStep> path) {
    Target target = from;
    for (PathStep step : path) {
      target = target.members.computeIfAbsent(step.normal(), unused -> new Target());
      target.spellings.add(step.exact());
    }
    return target;
  }

  /**
   * Fills a row of nulls with what {@link JsonTree#values} would give, or a field's {@link
   * JsonScalars} returns.
   */
  @Override
  public void read(byte[] bytes, int start, int end, @Nullable Object[] row) {
    if (hasSimilarNames
        || !Utf8Text.isWellFormed(bytes, start, end)
        || !readInOnePass(bytes, start, end, row)) {
      @Nullable Object[] values = tree.values(Arrays.copyOfRange(bytes, start, end));
      System.arraycopy(values, 0, row, 0, values.length);
    }
  }

  private boolean readInOnePass(byte[] bytes, int start, int end, @Nullable Object[] row) {
    scope = ++scopes;
    if (keyBytes > MAX_KEY_BYTES) {
      forgetKeys();
    }
    try (JsonParser parser = FACTORY.createParser(bytes, start, end - start)) {
      return parser.nextToken() == JsonToken.START_OBJECT
          && readMembers(parser, root, true, row)
          && parser.nextToken() == null;
    } catch (IOException | NumberFormatException e) {
      return false;
    } catch (IllegalArgumentException e) {
      // A record in UTF-16 has taught it a key that UTF-8 cannot spell.
      forgetKeys();
      return false;
    }
  }

  private void forgetKeys() {
    root = new Key("", targets);
    keyBytes = 0;
  }

  private boolean readMembers(JsonParser parser, Key owner, boolean wanted, @Nullable Object[] row)
      throws IOException {
    long object = ++objects;
    for (Key key = nextKey(parser, owner, null); key != null; key = nextKey(parser, owner, key)) {
      if (key.lastObject == object) {
        return false;
      }
      key.lastObject = object;
      JsonToken token = parser.nextToken();
      Target target = wanted ? key.target : null;
      boolean skipped = target == null || (target.lastSeenIn == scope && wasSeenExactly(target));
      if (!(skipped ? skip(parser, token, key, row) : readValue(parser, token, key, row))) {
        return false;
      }
    }
    return true;
  }

  /** Null at the end of the object. */
  private @Nullable Key nextKey(JsonParser parser, Key owner, @Nullable Key previous)
      throws IOException {
    Key expected = previous == null ? owner.firstMember : previous.next;
    if (expected == null) {
      parser.nextToken();
    } else if (parser.nextFieldName(expected.name)) {
      return expected;
    }
    return parser.currentToken() == JsonToken.FIELD_NAME
        ? learn(parser.currentName(), owner, previous)
        : null;
  }

  private Key learn(String name, Key owner, @Nullable Key previous) {
    Key key = owner.members.get(name);
    if (key == null) {
      key =
          new Key(
              name, owner.target == null ? null : owner.target.members.get(Names.normalize(name)));
      owner.members.put(name, key);
      keyBytes += BYTES_PER_KEY + 3L * name.length();
    }
    if (previous == null) {
      owner.firstMember = key;
    } else {
      previous.next = key;
    }
    return key;
  }

  private boolean readValue(JsonParser parser, JsonToken token, Key key, @Nullable Object[] row)
      throws IOException {
    Target target = requireNonNull(key.target);
    if (target.lastSeenIn == scope) {
      return false;
    }
    target.lastSeenIn = scope;
    target.lastSeenAs = key.name.getValue();
    if (target.itemsField >= 0 && token != JsonToken.VALUE_NULL) {
      return token == JsonToken.START_ARRAY
          && target.fields.length == 0
          && readItems(parser, key, target.itemsField, row);
    }
    if (token.isStructStart()) {
      return token == JsonToken.START_OBJECT
          && target.fields.length == 0
          && readMembers(parser, key, true, row);
    }
    if (token == JsonToken.VALUE_NULL) {
      return true;
    }
    for (int field : target.fields) {
      row[field] = scalar(parser, token, scalars[field]);
    }
    return target.members.isEmpty();
  }

  private boolean readItems(JsonParser parser, Key key, int field, @Nullable Object[] row)
      throws IOException {
    long record = scope;
    List<@Nullable Object[]> items = new ArrayList<>(4);
    while (parser.nextToken() == JsonToken.START_OBJECT) {
      Items.requireCount(fields.get(field), items.size() + 1L);
      for (int member : inItem) {
        scalars[member].moveToItem(items.size());
      }
      @Nullable Object[] item = new Object[fields.size()];
      scope = ++scopes;
      if (!readMembers(parser, key, true, item)) {
        return false;
      }
      items.add(item);
    }
    scope = record;
    row[field] = items;
    return parser.currentToken() == JsonToken.END_ARRAY;
  }

  private static Object scalar(JsonParser parser, JsonToken token, JsonScalars taker)
      throws IOException {
    if (token == JsonToken.VALUE_STRING) {
      return taker.text(parser.getTextCharacters(), parser.getTextOffset(), parser.getTextLength());
    }
    if (token == JsonToken.VALUE_NUMBER_INT && parser.getTextLength() <= MAX_SAFE_LONG_CHARS) {
      return taker.whole(parser.getLongValue());
    }
    return token.isNumeric() ? parser.getDecimalValue() : (Object) parser.getBooleanValue();
  }

  private static boolean wasSeenExactly(Target target) {
    return target.spellings.size() == 1 && target.spellings.contains(target.lastSeenAs);
  }

  private boolean skip(JsonParser parser, JsonToken token, Key key, @Nullable Object[] row)
      throws IOException {
    if (token == JsonToken.START_OBJECT) {
      return readMembers(parser, key, false, row);
    }
    if (token == JsonToken.START_ARRAY) {
      for (JsonToken item = parser.nextToken();
          item != JsonToken.END_ARRAY;
          item = parser.nextToken()) {
        if (!skip(parser, item, key, row)) {
          return false;
        }
      }
    } else if (token == JsonToken.VALUE_NUMBER_FLOAT
        && parser.getTextLength() > MAX_HARMLESS_NUMBER) {
      BigDecimal unused = parser.getDecimalValue();
    }
    return true;
  }
}
