package kiosko.joinlab;

/** Spark's join hints, by the names that SQL gives them. */
public enum JoinHint {
  BROADCAST("BroadcastHashJoin"),
  MERGE("SortMergeJoin"),
  SHUFFLE_HASH("ShuffledHashJoin"),
  SHUFFLE_REPLICATE_NL("CartesianProduct");

  private final String operator;

  JoinHint(String operator) {
    this.operator = operator;
  }

  String operator() {
    return operator;
  }
}
