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

  <artifactId>securekeeper-deploy</artifactId>
  <name>SecureKeeper distribution</name>

  <dependencies>
    <dependency>
      <groupId>org.securekeeper</groupId>
      <artifactId>securekeeper-admin</artifactId>
    </dependency>
    <dependency>
      <groupId>org.securekeeper</groupId>
      <artifactId>securekeeper-bench</artifactId>
    </dependency>
  </dependencies>

  <properties>
    <!-- The distribution, unpacked. A checkout's bin/securekeeper runs from its lib. -->
    <distribution>${project.build.directory}/securekeeper</distribution>
    <archive.skip>false</archive.skip>
  </properties>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-clean-plugin</artifactId>
        <version>3.4.1</version>
        <executions>
          <!-- lib/* is the class path, so a jar of an earlier build must not stay in it. -->
          <execution>
            <id>drop-stale-jars</id>
            <phase>prepare-package</phase>
            <goals>
              <goal>clean</goal>
            </goals>
            <configuration>
              <excludeDefaultDirectories>true</excludeDefaultDirectories>
              <filesets>
                <fileset>
                  <directory>${distribution}</directory>
                </fileset>
              </filesets>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <configuration>
          <!-- The jar only orders the build: the tests module depends on it. -->
          <classesDirectory>${project.basedir}</classesDirectory>
          <includes>
            <include>assembly/*</include>
          </includes>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-assembly-plugin</artifactId>
        <configuration>
          <attach>false</attach>
          <appendAssemblyId>false</appendAssemblyId>
          <tarLongFileMode>posix</tarLongFileMode>
        </configuration>
        <executions>
          <execution>
            <id>folder</id>
            <phase>package</phase>
            <goals>
              <goal>single</goal>
            </goals>
            <configuration>
              <finalName>securekeeper</finalName>
              <descriptors>
                <descriptor>assembly/folder.xml</descriptor>
              </descriptors>
            </configuration>
          </execution>
          <execution>
            <id>archive</id>
            <phase>package</phase>
            <goals>
              <goal>single</goal>
            </goals>
            <configuration>
              <skipAssembly>${archive.skip}</skipAssembly>
              <finalName>securekeeper-${project.version}</finalName>
              <descriptors>
                <descriptor>assembly/archive.xml</descriptor>
              </descriptors>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
