<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0"
         xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 http://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>org.securekeeper</groupId>
    <artifactId>securekeeper</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>securekeeper-native</artifactId>
  <name>SecureKeeper native libraries</name>

  <properties>
    <!-- With -Dcargo.skip=true, libraries and images come ready-made from -Dnative.libraries=DIR. -->
    <cargo.skip>false</cargo.skip>
    <cargo.test.skip>${cargo.skip}</cargo.test.skip>
  </properties>

  <dependencies>
    <dependency>
      <groupId>org.securekeeper</groupId>
      <artifactId>securekeeper-base</artifactId>
    </dependency>
  </dependencies>

  <build>
    <resources>
      <resource>
        <directory>${native.libraries}</directory>
        <targetPath>${native.resources}</targetPath>
        <includes>
          <include>libsecurekeeper_*.so</include>
          <include>securekeeper-guest</include>
          <include>enclave-*.signed.so</include>
        </includes>
        <excludes>
          <exclude>libsecurekeeper_offline.so</exclude>
          <exclude>libsecurekeeper_verifier.so</exclude>
        </excludes>
      </resource>
    </resources>
    <plugins>
      <plugin>
        <groupId>org.codehaus.mojo</groupId>
        <artifactId>exec-maven-plugin</artifactId>
        <configuration>
          <executable>cargo</executable>
          <environmentVariables>
            <CARGO_TARGET_DIR>${project.build.directory}</CARGO_TARGET_DIR>
          </environmentVariables>
        </configuration>
        <executions>
          <execution>
            <id>cargo-build</id>
            <phase>generate-resources</phase>
            <goals>
              <goal>exec</goal>
            </goals>
            <configuration>
              <skip>${cargo.skip}</skip>
              <commandlineArgs>build --release --workspace --locked</commandlineArgs>
            </configuration>
          </execution>
          <execution>
            <id>enclave</id>
            <phase>generate-resources</phase>
            <goals>
              <goal>exec</goal>
            </goals>
            <configuration>
              <skip>${cargo.skip}</skip>
              <executable>bash</executable>
              <commandlineArgs>enclave/build.sh --tests-skipped=${cargo.test.skip}</commandlineArgs>
            </configuration>
          </execution>
          <!-- In the release profile too, so that the dependencies are compiled once. -->
          <execution>
            <id>cargo-test</id>
            <phase>test</phase>
            <goals>
              <goal>exec</goal>
            </goals>
            <configuration>
              <skip>${cargo.test.skip}</skip>
              <timeout>${test.jvm.seconds}000</timeout>
              <commandlineArgs>test --release --workspace --tests --locked --quiet</commandlineArgs>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <!-- Cargo's tests follow Maven's three ways to leave tests out. -->
    <profile>
      <id>tests-not-run</id>
      <activation>
        <property>
          <name>skipTests</name>
          <value>true</value>
        </property>
      </activation>
      <properties>
        <cargo.test.skip>true</cargo.test.skip>
      </properties>
    </profile>
    <profile>
      <id>tests-not-built</id>
      <activation>
        <property>
          <name>maven.test.skip</name>
          <value>true</value>
        </property>
      </activation>
      <properties>
        <cargo.test.skip>true</cargo.test.skip>
      </properties>
    </profile>
    <profile>
      <id>tests-by-name</id>
      <activation>
        <property>
          <name>test</name>
        </property>
      </activation>
      <properties>
        <cargo.test.skip>true</cargo.test.skip>
      </properties>
    </profile>
  </profiles>
</project>
