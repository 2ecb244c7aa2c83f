package kiosko.tables.storage;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Map;
import org.junit.jupiter.api.Test;

class S3StorageTest {
  @Test
  void withoutKeysNoProviderIsAskedAndKeysInTheUrlAreNotRepeated() {
    assertThatThrownBy(() -> new S3Storage("s3a://bucket/x", Map.of(), Map.of()))
        .hasMessageContaining("There are no keys");
    assertThatThrownBy(() -> new S3Storage("s3a://key:hunter2@bucket/x", Map.of(), Map.of()))
        .hasMessageContaining("no keys in it")
        .hasMessageNotContaining("hunter2");
    assertThat(
            new S3Storage("s3a://bucket/x", Map.of(), Map.of("AWS_ACCESS_KEY_ID", "key"))
                .hadoopSettings()
                .get("fs.s3a.aws.credentials.provider"))
        .doesNotContain("IAMInstance");
  }
}
