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
  <artifactId>slowlog</artifactId>
  <version>1.0.0</version>
  <description>Logs slow statements as JSON, with a library of its own.</description>

  <dependencies>
    <dependency>
      <groupId>com.google.code.gson</groupId>
      <artifactId>gson</artifactId>
      <version>2.13.2</version>
    </dependency>
  </dependencies>
</project>
