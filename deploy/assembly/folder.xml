<?xml version="1.0" encoding="UTF-8"?>
<assembly xmlns="http://maven.apache.org/ASSEMBLY/2.2.0">
  <id>folder</id>
  <formats>
    <format>dir</format>
  </formats>
  <includeBaseDirectory>false</includeBaseDirectory>

  <dependencySets>
    <dependencySet>
      <outputDirectory>lib</outputDirectory>
      <scope>runtime</scope>
      <useProjectArtifact>false</useProjectArtifact>
    </dependencySet>
  </dependencySets>

  <fileSets>
    <fileSet>
      <directory>${project.basedir}/../bin</directory>
      <outputDirectory>bin</outputDirectory>
      <fileMode>0755</fileMode>
    </fileSet>
    <!-- Outside lib: it repeats lib's classes, for the class path of a stock installation. -->
    <fileSet>
      <directory>${project.basedir}/../zk-plugin/target</directory>
      <outputDirectory>drop-in</outputDirectory>
      <includes>
        <include>securekeeper-server-${project.version}.jar</include>
      </includes>
    </fileSet>
    <fileSet>
      <directory>${project.basedir}/..</directory>
      <outputDirectory>.</outputDirectory>
      <includes>
        <include>LICENSE</include>
        <include>README.md</include>
      </includes>
    </fileSet>
    <fileSet>
      <directory>${project.basedir}/../docs</directory>
      <outputDirectory>docs</outputDirectory>
    </fileSet>
    <fileSet>
      <directory>${project.basedir}/../ycsb-binding/workloads</directory>
      <outputDirectory>workloads</outputDirectory>
    </fileSet>
    <fileSet>
      <directory>${project.basedir}</directory>
      <outputDirectory>deploy</outputDirectory>
      <excludes>
        <exclude>pom.xml</exclude>
        <exclude>assembly/**</exclude>
        <exclude>checks/**</exclude>
        <exclude>target/**</exclude>
      </excludes>
    </fileSet>
  </fileSets>
</assembly>
