<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 http://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.kerf</groupId>
    <artifactId>kerf-plugin-parent</artifactId>
    <version>0.1.0</version>
    <relativePath/>
  </parent>
  <groupId>example</groupId>
  <artifactId>crc</artifactId>
  <version>1.0.0</version>
  <description>A sharding algorithm for plugin-sharding: the CRC-32 of a key's text chooses the shard.</description>

  <properties>
    <kerf.plugin.dependencies>sharding</kerf.plugin.dependencies>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.kerf</groupId>
      <artifactId>plugin-sharding</artifactId>
      <scope>provided</scope>
    </dependency>
  </dependencies>
</project>
