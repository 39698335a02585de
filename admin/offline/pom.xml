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

  <artifactId>securekeeper-offline</artifactId>
  <name>SecureKeeper offline tools</name>

  <dependencies>
    <dependency>
      <groupId>org.securekeeper</groupId>
      <artifactId>securekeeper-owner</artifactId>
    </dependency>
    <!-- For the forms in which a replica sends its tree and keeps its ledger. -->
    <dependency>
      <groupId>org.securekeeper</groupId>
      <artifactId>securekeeper-zk-plugin</artifactId>
    </dependency>
    <!-- For the padding of what a restore writes. -->
    <dependency>
      <groupId>org.securekeeper</groupId>
      <artifactId>securekeeper-client-lib</artifactId>
    </dependency>
    <dependency>
      <groupId>org.xerial.snappy</groupId>
      <artifactId>snappy-java</artifactId>
    </dependency>
    <!-- ZooKeeper's tree needs it. -->
    <dependency>
      <groupId>io.dropwizard.metrics</groupId>
      <artifactId>metrics-core</artifactId>
      <scope>runtime</scope>
    </dependency>
    <dependency>
      <groupId>net.jqwik</groupId>
      <artifactId>jqwik</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <resources>
      <resource>
        <directory>${native.libraries}</directory>
        <targetPath>${native.resources}</targetPath>
        <includes>
          <include>libsecurekeeper_offline.so</include>
        </includes>
      </resource>
    </resources>
  </build>
</project>
