<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>sonde</groupId>
  <artifactId>sonde</artifactId>
  <version>@VERSION@</version>
  <name>sonde</name>
  <description>A sampling profiler for the JVM, with async-profiler's Java interface</description>
  <licenses>
    <license>
      <name>Apache-2.0</name>
    </license>
  </licenses>
</project>
