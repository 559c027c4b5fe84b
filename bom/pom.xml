<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 http://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <!-- It has no parent, so that importing it fixes the versions of Kerf's own artifacts and no others. -->
  <groupId>io.kerf</groupId>
  <artifactId>kerf-bom</artifactId>
  <version>0.1.0</version>
  <packaging>pom</packaging>
  <description>The versions of Kerf's artifacts.</description>

  <licenses>
    <license>
      <name>Apache-2.0</name>
      <url>https://www.apache.org/licenses/LICENSE-2.0.txt</url>
    </license>
  </licenses>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>io.kerf</groupId>
        <artifactId>kernel-api</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.kerf</groupId>
        <artifactId>kernel-engine</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.kerf</groupId>
        <artifactId>plugin-sharding</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.kerf</groupId>
        <artifactId>plugin-single</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.kerf</groupId>
        <artifactId>plugin-readwrite</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.kerf</groupId>
        <artifactId>plugin-discovery</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.kerf</groupId>
        <artifactId>plugin-traffic</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.kerf</groupId>
        <artifactId>plugin-shadow</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.kerf</groupId>
        <artifactId>plugin-federation</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.kerf</groupId>
        <artifactId>proxy</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.kerf</groupId>
        <artifactId>kerf-test-kit</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.kerf</groupId>
        <artifactId>kerf-spring-boot-starter</artifactId>
        <version>${project.version}</version>
      </dependency>
    </dependencies>
  </dependencyManagement>
</project>
