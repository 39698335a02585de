<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0"
         xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 http://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>org.securekeeper</groupId>
    <artifactId>securekeeper</artifactId>
    <version>0.1.0</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>

  <artifactId>securekeeper-admin</artifactId>
  <name>SecureKeeper command</name>

  <dependencies>
    <dependency>
      <groupId>org.securekeeper</groupId>
      <artifactId>securekeeper-cluster</artifactId>
    </dependency>
    <dependency>
      <groupId>org.securekeeper</groupId>
      <artifactId>securekeeper-offline</artifactId>
    </dependency>
    <dependency>
      <groupId>org.securekeeper</groupId>
      <artifactId>securekeeper-proxy</artifactId>
    </dependency>
    <dependency>
      <groupId>info.picocli</groupId>
      <artifactId>picocli</artifactId>
    </dependency>
    <!-- ZooKeeper's command-line client has no prompt without it. -->
    <dependency>
      <groupId>org.jline</groupId>
      <artifactId>jline</artifactId>
      <version>3.30.17</version>
      <scope>runtime</scope>
    </dependency>
  </dependencies>
</project>
