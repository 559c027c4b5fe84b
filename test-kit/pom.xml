<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 http://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.kerf</groupId>
    <artifactId>kerf-parent</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>kerf-test-kit</artifactId>
  <description>Runs a plugin on embedded shards, beside an unsharded database.</description>

  <dependencies>
    <dependency>
      <groupId>io.kerf</groupId>
      <artifactId>kernel-engine</artifactId>
    </dependency>
    <dependency>
      <groupId>io.kerf</groupId>
      <artifactId>plugin-single</artifactId>
      <scope>runtime</scope>
    </dependency>
    <dependency>
      <groupId>io.kerf</groupId>
      <artifactId>plugin-federation</artifactId>
      <scope>runtime</scope>
    </dependency>
    <dependency>
      <groupId>com.h2database</groupId>
      <artifactId>h2</artifactId>
      <scope>runtime</scope>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-simple</artifactId>
      <scope>runtime</scope>
    </dependency>
  </dependencies>
</project>
