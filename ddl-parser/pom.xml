<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.lockstep</groupId>
    <artifactId>lockstep</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>lockstep-ddl-parser</artifactId>
  <description>MySQL DDL text to schema changes</description>

  <properties>
    <!-- Later modules wait for these tests, so they run in two JVMs, each with servers of its own. -->
    <forkCount>2</forkCount>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.lockstep</groupId>
      <artifactId>lockstep-model</artifactId>
    </dependency>
    <dependency>
      <groupId>io.lockstep</groupId>
      <artifactId>lockstep-testkit</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
