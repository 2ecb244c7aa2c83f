<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>kiosko</groupId>
    <artifactId>kiosko</artifactId>
    <version>0.2.0</version>
  </parent>
  <artifactId>kiosko-join-lab</artifactId>
  <description>Explains and compares join strategies.</description>

  <dependencies>
    <dependency>
      <groupId>kiosko</groupId>
      <artifactId>kiosko-stream-job</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>kiosko</groupId>
      <artifactId>kiosko-producer</artifactId>
      <version>${project.version}</version>
    </dependency>
  </dependencies>
</project>
