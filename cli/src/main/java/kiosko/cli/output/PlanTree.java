package kiosko.cli.output;

import static kiosko.core.text.Text.counted;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;
import kiosko.spark.plan.PlanNode;
import kiosko.spark.plan.PlanNode.Kind;

/** A physical plan, cut down to the operators that move, join, sort or sum rows. */
record PlanTree(String label, Kind kind, String figures, List<PlanTree> children) {
  static PlanTree of(PlanNode node) {
    if (node.kind() == Kind.OTHER
        && node.children().size() == 1
        && !node.operator().matches("Sort|.*Aggregate|TakeOrdered.*")) {
      return of(node.children().get(0));
    }
    String label = node.kind() == Kind.SHUFFLE ? "Shuffle " + node.detail() : node.label();
    return new PlanTree(
        label, node.kind(), figures(node), node.children().stream().map(PlanTree::of).toList());
  }

  private static String figures(PlanNode node) {
    long rows =
        node.metric(node.kind() == Kind.SHUFFLE ? "shuffleRecordsWritten" : "numOutputRows");
    if (rows == 0) {
      return "";
    }
    String bytes = Figures.bytes(node.metric("shuffleBytesWritten"));
    return counted(rows, "row") + (node.kind() == Kind.SHUFFLE ? ", " + bytes : "");
  }

  List<String> lines() {
    TextTable table = new TextTable(column -> false);
    addTo(table, "", "");
    return table.lines("  ");
  }

  ObjectNode json() {
    ObjectNode json =
        Json.object().put("label", label).put("kind", Json.name(kind)).put("figures", figures);
    json.putArray("children").addAll(children.stream().map(PlanTree::json).toList());
    return json;
  }

  private void addTo(TextTable table, String branch, String indent) {
    table.add(branch + label, figures);
    for (int i = 0; i < children.size(); i++) {
      boolean last = i == children.size() - 1;
      children.get(i).addTo(table, indent + (last ? "└ " : "├ "), indent + (last ? "  " : "│ "));
    }
  }
}
