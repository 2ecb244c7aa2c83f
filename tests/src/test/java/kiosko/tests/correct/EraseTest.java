package kiosko.tests.correct;

import static java.nio.charset.StandardCharsets.UTF_8;
import static kiosko.tests.correct.WebShop.ANA;
import static kiosko.tests.correct.WebShop.BEN;
import static kiosko.tests.correct.WebShop.assertSound;
import static kiosko.tests.correct.WebShop.order;
import static org.apache.spark.sql.functions.expr;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.collect.ObjectArrays;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import kiosko.producer.generate.Dirt;
import kiosko.schemas.outcome.Counts;
import kiosko.simulator.verdict.PublishedCounts;
import kiosko.tables.commit.PinnedTables;
import kiosko.tables.delta.DeltaTable;
import kiosko.tests.fixture.FaultyJob;
import kiosko.tests.fixture.Orders;
import kiosko.tests.fixture.Project;
import kiosko.tests.fixture.Shop;
import kiosko.tests.fixture.StoredBytes;
import kiosko.tests.fixture.TestKafka;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class EraseTest {
  private static final String ID = "zz-1043";
  private static final String OF_ANA = "email = '" + ANA + "'";
  private static final String[] ANAS = {
    order(ID, 1, ANA, 1, "x"),
    order(ID, 2, ANA, 1, "x", "y"),
    order(ID, 2, ANA, 1, "x", "y"),
    order(ID, 2, ANA, 2, "x"),
    order("parked", 1, ANA, 1, "z"),
    "{'v':'one','id':'" + ID + "'}",
    "{oops 'id':'" + ID + "'}",
    "{oops 'email':'" + ANA + "'}"
  };

  @AutoClose private final Shop shop = new Shop(1);
  private final Path out = shop.folder.resolve("out");

  @Test
  void anErasedOrderIsInNoFileAndStaysGone() throws IOException {
    fill();
    for (String trace : List.of(ID, ANA)) {
      assertThat(StoredBytes.filesWith(out, trace))
          .anyMatch(file -> file.startsWith("current/"))
          .anyMatch(file -> file.startsWith("rejected/"));
    }
    assertThat(StoredBytes.filesWith(out, ID))
        .anyMatch(file -> file.endsWith(".checkpoint.parquet"))
        .anyMatch(file -> file.endsWith(".json"));

    assertThat(shop.call("erase", "--where", OF_ANA, "--yes").expect(0).out())
        .contains("input topic " + shop.topic, "published to " + WebShop.output(shop), "backups");

    assertNowhere(ID, ANA, ANA.toUpperCase(Locale.ROOT));
    assertThat(shop.counts()).isEqualTo(new Counts(1, 1, 1, 0, 0).withErased(8));
    assertSound(shop);
    assertThat(shop.call("find", ID).expect(1).out()).contains("was erased");

    Project.delete(out.resolve("_kiosko/index"));
    shop.sendQuoted(ANAS);
    shop.sendQuoted(
        order(ID, 9, ANA, 1, "x"),
        "{'id':'" + ID + "','v':10,'gone':true}",
        order("new", 1, BEN, 3, "x"));
    shop.sendKeyed(0, ID + "|");
    shop.write("products.csv", "sku,cost\nx,1\ny,2\nz,3\n");
    assertThat(shop.enrich()).isEqualTo(new Counts(3, 1, 0, 0, 0).withErased(19));
    assertNowhere(ID, ANA);
    assertSound(shop);
    assertThat(shop.verify().published())
        .isEqualTo(new PublishedCounts(WebShop.output(shop), 3, 0));

    Shop.Backup whole = shop.backUp();
    FaultyJob.rewriteEnriched(
        shop, rows -> rows.withColumn("kafka_offset", expr("if(id = 'new', 0L, kafka_offset)")));
    assertThat(shop.verify().missing()).isPositive();
    whole.restore();
    Project.delete(out.resolve("_kiosko/corrections"));
    assertThatThrownBy(shop::enrich).hasMessageContaining("which says what is erased");
  }

  @Test
  void aFieldThatThePipelineGainedFindsAnOlderOrderByItsDuplicate() throws IOException {
    String pipeline = "format: json\nfields: {id: string%s}\nid: id\n";
    String resent = "{'id':'resent','email':'" + ANA + "'}";
    shop.usePipeline(pipeline.formatted(""));
    shop.sendQuoted(resent, resent, "{'id':'other','email':'" + BEN + "'}");
    shop.enrich();
    shop.usePipeline(pipeline.formatted(", email: string"));
    shop.sendQuoted("{'id':'new','email':'" + ANA + "'}");
    shop.enrich();

    assertThat(shop.call("erase", "--where", OF_ANA, "--yes").expect(0).err())
        .contains(
            "2 orders would be removed",
            "cannot search the 2 rows stored before the pipeline had email");

    assertNowhere(ANA);
    assertThat(shop.verify().ok()).isTrue();
  }

  @Test
  void blankedColumnsStayBlankInLaterVersionsAndThroughARestatement() throws IOException {
    fill();

    assertThat(
            shop.call("erase", "--where", OF_ANA, "--columns", "Email,cost", "--yes")
                .expect(0)
                .err())
        .contains("2 orders would lose cost, email, mailbox, margin");

    assertNowhere(ANA, ANA.toUpperCase(Locale.ROOT));
    assertThat(shop.currentRows("id", "sku", "email", "cost"))
        .containsExactlyInAnyOrder(
            ID + "|x|null|null", ID + "|y|null|null", "kept|x|" + BEN + "|1");
    assertSound(shop);

    Project.delete(out.resolve("_kiosko/index"));
    shop.sendQuoted(ANAS);
    shop.sendQuoted(order(ID, 3, ANA, 1, "y"));
    shop.enrich();
    shop.write("products.csv", "sku,cost\nx,5\ny,6\n");
    shop.edit(
        "pipeline.yaml",
        yaml -> yaml.replace("columns: {margin", "columns: {twice: 2 * price, margin"));
    shop.call("restate", "--all", "--yes").expect(0);
    shop.enrich();

    assertNowhere(ANA);
    assertThat(shop.currentRows("id", "v", "email", "cost", "twice"))
        .containsExactlyInAnyOrder(ID + "|3|null|null|20", "kept|1|" + BEN + "|5|20");
    assertSound(shop);
    assertThat(TestKafka.committedRecords(WebShop.output(shop)))
        .map(record -> new String(record.value(), UTF_8))
        .filteredOn(value -> value.contains(ANA))
        .as("only what was published before")
        .hasSize(3);
    for (String column : List.of("email", "cost", "mailbox")) {
      Shop.Backup whole = shop.backUp();
      FaultyJob.rewriteEnriched(
          shop,
          rows ->
              rows.withColumn(
                  column,
                  expr(
                      "coalesce("
                          + column
                          + ", "
                          + (column.equals("cost") ? "5" : "'back'")
                          + ")")));
      assertThat(shop.verify().examples())
          .as(column)
          .anyMatch(finding -> !finding.toString().matches(".*(in current|in topic).*"));
      whole.restore();
    }
  }

  @Test
  void anAvroOrderOfAGeneratedTopicIsErasedAndTheNextAuditNeedNotStartAgain() throws IOException {
    shop.produce(2000, new Dirt(0.05, 0.01, 0.01, 0, 0));
    shop.send(Arrays.copyOf(Orders.order("ORD-42-00001043"), 20));
    Counts before = shop.enrich();
    assertThat(shop.verify().ok()).isTrue();

    shop.call("erase", "--where", "order_id = 'ORD-42-00001043'", "--yes").expect(0);
    shop.call(
            "erase",
            "--where",
            "store_id = 'S02' and quantity = 1",
            "--columns",
            "store_id",
            "--yes")
        .expect(0);

    assertNowhere("ORD-42-00001043");
    assertThat(shop.counts().enriched()).isEqualTo(before.enriched() - 1);
    assertThat(shop.verifyIncrementally().counts()).isEqualTo(shop.counts());
    shop.assertVerified(shop.enrich());
    assertThat(
            shop.sql(
                "select count(store_id) < count(*), count(city) = count(store_id) from enriched"))
        .containsExactly("true,true");
  }

  @Test
  void nothingChangesWithoutConsentOrForASlip() throws IOException {
    fill();
    long sequence = PinnedTables.require(shop.out).record().sequence();

    assertThat(shop.call("erase", "--where", OF_ANA).expect(2).err())
        .contains(
            "2 orders would be removed",
            "3 rows, of 2 records",
            "3 malformed, 1 unmatched, 1 duplicate, 1 conflict",
            "add --yes");
    assertThat(refusal("--where", "email = 'nobody'")).contains("matches nothing");
    assertThat(refusal("--where", "email like '%@%'")).contains("matches everything");
    assertThat(refusal("--where", "\"email\" = 'x'")).contains("names no column");
    assertThat(refusal("--where", OF_ANA, "--columns", "id")).contains("Cannot blank id");
    assertThat(refusal("--where", OF_ANA, "--columns", "mail")).contains("Did you mean email?");
    assertThat(PinnedTables.require(shop.out).record().sequence()).isEqualTo(sequence);
  }

  /** With earlier versions, a checkpoint, and logs that quote the order. */
  private void fill() throws IOException {
    WebShop.setUp(shop);
    shop.sendQuoted(ANAS);
    shop.sendQuoted(
        order("kept", 1, BEN, 1, "x"), order("waits", 1, BEN, 1, "z"), "{oops 'id':'zz-104'}");
    shop.enrich(run -> run.batchRecords = 4);
    DeltaTable.open(shop.out, shop.out.enriched()).orElseThrow().writeCheckpoint();
    shop.call("optimize").expect(0);
    shop.write("out/_kiosko/job.log", "failed on " + ID);
    shop.write("out/_kiosko/job.log.1", "failed on " + ANA);
  }

  private void assertNowhere(String... traces) throws IOException {
    for (String trace : traces) {
      assertThat(StoredBytes.filesWith(out, trace)).as(trace).isEmpty();
    }
  }

  private String refusal(String... options) {
    return shop.call("erase", ObjectArrays.<Object>concat(options, "--yes")).expect(2).err();
  }

  @Test
  void aMalformedRecordGoesOnlyIfItIsOfThoseOrders() throws IOException {
    WebShop.setUp(shop);
    shop.edit(
        "pipeline.yaml",
        yaml -> yaml.replace("columns: {margin", "columns: {ratio: 10 div (v - 7), margin"));
    String failing = order("fails", 7, ANA, 1, "x");
    shop.sendQuoted(
        order("kept", 1, BEN, 1, "x"),
        order("old", 2, BEN, 2, "x"),
        failing,
        "{'id':'torn','v':'one'}",
        "{oops 'v':2,'email':'" + BEN + "'}");
    shop.enrich();

    assertThat(shop.call("erase", "--where", "email like 'ana@%'", "--yes").expect(0).err())
        .contains("2 malformed records would stay unsearched");
    assertThat(
            shop.call("erase", "--where", "v = 2 and email = '" + BEN + "'", "--yes", "--json")
                .expect(0)
                .json()
                .get("malformed")
                .asInt())
        .isZero();
    shop.call("erase", "--where", "id = 'torn'", "--yes").expect(0);
    shop.sendQuoted(failing, order("fails", 8, ANA, 1, "x"), order("torn", 1, ANA, 1, "x"));

    assertThat(shop.enrich()).isEqualTo(new Counts(1, 1, 0, 0, 0).withErased(6));
    assertNowhere(ANA);
    assertSound(shop);
  }

  @Test
  void anOrderWhoseKeyWasBlankedNeedsNoRowInThatDimension() {
    WebShop.setUp(shop);
    shop.sendQuoted(order(ID, 1, ANA, 1, "x"), order("kept", 1, BEN, 1, "y"));
    shop.enrich();
    shop.call("erase", "--where", OF_ANA, "--columns", "sku", "--yes").expect(0);
    shop.write("products.csv", "sku,cost\ny,2\n");

    shop.sendQuoted(order(ID, 2, ANA, 1, "x"));
    shop.enrich();

    assertThat(shop.currentRows("id", "v", "cost"))
        .containsExactlyInAnyOrder(ID + "|2|null", "kept|1|2");
    assertSound(shop);
  }

  @Test
  void anAddressInAnotherCaseIsFoundAndAMalformedOrderStaysGoneOnceCorrected() throws IOException {
    WebShop.setUp(shop);
    String typed = "Ana@Example.com";
    String corrected = order("typo", 1, typed, 1, "x");
    shop.sendQuoted(
        order("kept", 1, BEN, 1, "x"),
        corrected.replace("'v':1", "'v':'one'"),
        "{oops 'email':'" + typed + "'}");
    shop.enrich();

    assertThat(shop.call("erase", "--where", "trim(email) = '" + typed + "'").expect(2).err())
        .contains("1 malformed record would stay unsearched");
    shop.call("erase", "--where", "lower(email) = '" + ANA + "'", "--yes").expect(0);
    shop.sendQuoted(corrected);

    assertThat(shop.enrich()).isEqualTo(new Counts(1, 0, 0, 0, 0).withErased(3));
    assertNowhere(typed);
    assertThat(shop.call("find", "typo").out()).contains("was erased");
    assertSound(shop);
  }

  @Test
  void aRejectThatOnlyAnEarlierPipelineReadsIsErasedToo() throws IOException {
    String pipeline =
        "format: json\non_conflict: keep_first\nid: id\nfields: {email: string, id: {type: int, from: %s}}";
    shop.usePipeline(pipeline.formatted("old"));
    shop.sendQuoted(
        "{'old':7,'email':'" + ANA + "'}",
        "{'old':7,'email':'her.other@example.com'}",
        "{'old':8,'email':'" + BEN + "'}",
        "{'old':8,'email':'" + ANA + "'}",
        "{'old':8,'quantity':7,'email':'" + BEN + "'}");
    shop.enrich();
    shop.usePipeline(pipeline.formatted("new"));
    shop.sendQuoted("{'new':9,'email':'" + BEN + "'}");
    shop.enrich();

    assertThat(shop.call("erase", "--where", "email like 'ana%'").expect(2).err())
        .contains("2 malformed records would stay unsearched");
    shop.call("erase", "--where", OF_ANA, "--yes").expect(0);

    assertNowhere(ANA, "her.other");
    shop.assertVerified(new Counts(2, 0, 0, 1, 0).withErased(3));
  }

  @Test
  void aFieldThatWasOnceTheIdDoesNotDecideWhatIsErased() {
    String pipeline =
        "format: json\nmax_rejected: 100%\nfields: {id: int, store: int, n: int}\nid: ";
    shop.usePipeline(pipeline + "store");
    shop.sendQuoted("{'id':1,'store':7}");
    shop.enrich();
    shop.usePipeline(pipeline + "id");
    shop.sendQuoted("{'id':7,'store':2,'n':1}", "{'id':8,'store':2,'n':1}");
    shop.enrich();

    shop.call("erase", "--where", "id = 7", "--yes").expect(0);

    shop.assertVerified(new Counts(1, 1, 0, 0, 0).withErased(1));
  }
}
