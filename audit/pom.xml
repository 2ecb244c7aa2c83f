<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>kiosko</groupId>
    <artifactId>kiosko</artifactId>
    <version>0.2.0</version>
  </parent>
  <artifactId>kiosko-audit</artifactId>
  <description>Verifies Kiosko's tables against the topic, without the job's code.</description>

  <dependencies>
    <dependency>
      <groupId>kiosko</groupId>
      <artifactId>kiosko-tables</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>kiosko</groupId>
      <artifactId>kiosko-simulator</artifactId>
      <version>${project.version}</version>
    </dependency>
  </dependencies>
</project>
