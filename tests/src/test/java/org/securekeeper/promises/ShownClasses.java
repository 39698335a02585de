package org.securekeeper.promises;

import static com.tngtech.archunit.core.domain.JavaModifier.PUBLIC;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaMember;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.jar.JarFile;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The classes that a release promises to keep, read from that release's own manual. */
final class ShownClasses {
  /** A block or a span of code in Markdown. */
  private static final Pattern CODE = Pattern.compile("(?s)```java.*?```|`[^`\\n]+`");

  /** The server's classes appear in the manual only under their full names. */
  private static final Pattern LIBRARY =
      Pattern.compile("org\\.securekeeper\\.(admin(?!\\.cli)|client|evidence|ycsb).*");

  private ShownClasses() {}

  /** Those that the manual names, and the types in their public signatures. */
  static Set<String> of(Release release) throws IOException {
    String code = codeIn(release.home().resolve("docs"));
    Set<String> shown = new TreeSet<>();
    for (JavaClass type : classesOf(release)) {
      if (type.isTopLevelClass() && type.getModifiers().contains(PUBLIC) && isNamed(type, code)) {
        add(type, shown);
      }
    }
    return shown;
  }

  private static void add(JavaClass type, Set<String> shown) {
    shown.add(type.getName());
    for (JavaMember member : type.getMembers()) {
      if (member.getModifiers().contains(PUBLIC)) {
        for (JavaClass used : member.getAllInvolvedRawTypes()) {
          if (used.getName().startsWith("org.securekeeper.")) {
            shown.add(used.getName());
          }
        }
      }
    }
  }

  private static boolean isNamed(JavaClass type, String code) {
    String name = LIBRARY.matcher(type.getName()).matches() ? type.getSimpleName() : type.getName();
    return Pattern.compile("\\b" + Pattern.quote(name) + "\\b").matcher(code).find();
  }

  private static String codeIn(Path docs) throws IOException {
    StringBuilder code = new StringBuilder();
    try (Stream<Path> pages = Files.list(docs)) {
      for (Path page : pages.filter(file -> file.toString().endsWith(".md")).toList()) {
        CODE.matcher(Files.readString(page)).results().forEach(it -> code.append(it.group()));
      }
    }
    return code.toString();
  }

  private static List<JavaClass> classesOf(Release release) throws IOException {
    List<JavaClass> classes = new ArrayList<>();
    for (Path jar : release.jars("securekeeper-")) {
      try (JarFile file = new JarFile(jar.toFile())) {
        classes.addAll(new ClassFileImporter().importJar(file));
      }
    }
    return classes;
  }
}
