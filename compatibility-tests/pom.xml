<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 http://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.kerf</groupId>
    <artifactId>kerf-parent</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>compatibility-tests</artifactId>
  <description>Compares Kerf with ShardingSphere itself, whose many jars are kept off the other tests' class path.</description>

  <properties>
    <kerf.unpublished>true</kerf.unpublished>
    <maven.install.skip>true</maven.install.skip>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.kerf</groupId>
      <artifactId>kernel-engine</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.kerf</groupId>
      <artifactId>plugin-sharding</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.h2database</groupId>
      <artifactId>h2</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.apache.shardingsphere</groupId>
      <artifactId>shardingsphere-jdbc</artifactId>
      <version>5.5.2</version>
      <scope>test</scope>
      <exclusions>
        <exclusion>
          <groupId>org.apache.shardingsphere</groupId>
          <artifactId>shardingsphere-test-util</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <groupId>org.apache.maven.plugins</groupId>
        <artifactId>maven-jar-plugin</artifactId>
        <configuration>
          <skipIfEmpty>true</skipIfEmpty>
        </configuration>
      </plugin>
      <plugin>
        <groupId>org.apache.maven.plugins</groupId>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <!-- Not UTC, so that a conversion between zones shows. -->
          <environmentVariables>
            <TZ>Asia/Kolkata</TZ>
          </environmentVariables>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
