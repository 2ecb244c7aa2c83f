<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>kiosko</groupId>
    <artifactId>kiosko</artifactId>
    <version>0.2.0</version>
  </parent>
  <artifactId>kiosko-spark</artifactId>
  <description>The Spark session, and the adapters to Spark's internals.</description>

  <dependencies>
    <dependency>
      <groupId>kiosko</groupId>
      <artifactId>kiosko-inputs</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>org.apache.spark</groupId>
      <artifactId>spark-sql_2.13</artifactId>
    </dependency>
    <dependency>
      <groupId>org.apache.spark</groupId>
      <artifactId>spark-sql-kafka-0-10_2.13</artifactId>
    </dependency>
  </dependencies>
</project>
