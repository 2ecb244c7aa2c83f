package kiosko.producer.fitted;

import static java.util.Comparator.comparing;

import com.google.common.primitives.Ints;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import kiosko.core.failure.RefusedException;
import kiosko.core.failure.Setting;
import kiosko.inputs.dimension.Dimension;
import kiosko.inputs.dimension.LoadedPipeline;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.value.Field;
import kiosko.schemas.value.ValueType;
import org.jspecify.annotations.Nullable;

/**
 * Orders that fit a user's pipeline, each a pure function of the seed, its number and its version.
 */
final class FittedOrders {
  private static final int MAX_ITEMS = 4;
  private static final long IDS_PER_SEED = 1_000_000_000;

  private final Pipeline pipeline;
  private final long seed;
  private final int width;
  private final List<FieldValues> values;
  private final List<KeyDraw> ofOrder = new ArrayList<>();
  private final List<KeyDraw> ofItem = new ArrayList<>();
  private final int[] inOrder;
  private final int[] inItem;
  private final int[] fixed;
  private final int distinct;

  FittedOrders(LoadedPipeline loaded, long seed) {
    List<String> columns = Field.names(loaded.joinedColumns());
    this.pipeline = loaded.pipeline();
    this.seed = seed;
    this.width = columns.size();
    this.values =
        pipeline.fields().stream().map(field -> new FieldValues(pipeline, field)).toList();
    this.inOrder = Field.ordinals(pipeline.fields(), Field::isOfOrder);
    this.inItem = Field.ordinals(pipeline.fields(), field -> field.origin() == Field.Origin.ITEM);
    this.fixed =
        Field.ordinals(
            pipeline.fields(),
            field ->
                field.isOfOrder()
                    && (field.type().isTime() || pipeline.id().contains(field.name())));
    Set<Integer> drawn = new HashSet<>();
    int next = pipeline.fields().size();
    for (Dimension dimension : loaded.dimensions()) {
      (dimension.isJoinedOn(loaded.itemColumns()) ? ofItem : ofOrder)
          .add(new KeyDraw(dimension, columns, next, drawn));
      next += dimension.kept().size();
    }
    // Text and numbers first, since there are more of those.
    this.distinct =
        pipeline.idFields().stream()
            .sorted(comparing((Field field) -> field.type().isTime()))
            .filter(field -> field.type().kind() != ValueType.Kind.BOOLEAN)
            .map(field -> pipeline.ordinalOf(field.name()))
            .filter(ordinal -> !drawn.contains(ordinal))
            .findFirst()
            .orElseThrow(
                () ->
                    new RefusedException(
                        "Cannot generate orders for %s: every field of its id is a dimension's key, or a boolean. Send its own with %s FILE.",
                        pipeline.source().fileName(), Setting.FROM));
  }

  /** The values of its fields. Versions count from 0. */
  @Nullable Object[] order(long number, int version, boolean isUnmatched) {
    SplittableRandom always = new SplittableRandom(new SplittableRandom(seed).nextLong() + number);
    SplittableRandom now = new SplittableRandom(always.nextLong() + version);
    @Nullable Object[] order = new Object[width];
    for (int field : inOrder) {
      order[field] = values.get(field).any(Ints.contains(fixed, field) ? always : now);
    }
    ofOrder.forEach(draw -> draw.fill(order, always));
    ValueType.Kind kind = pipeline.fields().get(distinct).type().kind();
    boolean hasRoomForSeed = kind == ValueType.Kind.STRING || kind == ValueType.Kind.LONG;
    order[distinct] =
        values
            .get(distinct)
            .nth(
                number
                    + 1
                    + (hasRoomForSeed ? Math.floorMod(seed, IDS_PER_SEED) * IDS_PER_SEED : 0));
    for (String name : pipeline.shape().version()) {
      order[pipeline.ordinalOf(name)] = values.get(pipeline.ordinalOf(name)).nth(version + 1L);
    }
    if (isUnmatched && !ofOrder.isEmpty()) {
      ofOrder.get(0).miss(order);
    }
    if (pipeline.hasItems()) {
      order[pipeline.itemOrdinal()] = items(order, now, isUnmatched && ofOrder.isEmpty());
    }
    return Arrays.copyOf(order, values.size());
  }

  private List<@Nullable Object[]> items(
      @Nullable Object[] order, SplittableRandom random, boolean isUnmatched) {
    List<@Nullable Object[]> items = new ArrayList<>();
    for (int left = random.nextInt(MAX_ITEMS); left >= 0; left--) {
      @Nullable Object[] item = order.clone();
      for (int field : inItem) {
        item[field] = values.get(field).any(random);
      }
      ofItem.forEach(draw -> draw.fill(item, random));
      if (isUnmatched && !ofItem.isEmpty()) {
        ofItem.get(0).miss(item);
      }
      items.add(Arrays.copyOf(item, values.size()));
    }
    return items;
  }
}
