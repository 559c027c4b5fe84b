<?xml version="1.0" encoding="UTF-8"?>
<assembly xmlns="http://maven.apache.org/ASSEMBLY/2.2.0">
  <id>checkout-plugins</id>
  <formats>
    <format>dir</format>
  </formats>
  <includeBaseDirectory>false</includeBaseDirectory>
  <fileSets>
    <fileSet>
      <directory>${project.build.directory}/kerf/plugins</directory>
      <outputDirectory>.</outputDirectory>
      <includes>
        <include>*.jar</include>
        <include>*.lib/*.jar</include>
      </includes>
    </fileSet>
  </fileSets>
</assembly>
