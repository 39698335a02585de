package org.securekeeper.evidence;

import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.cert.X509Certificate;
import java.util.jar.Attributes;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import org.bouncycastle.asn1.x509.CRLDistPoint;
import org.bouncycastle.asn1.x509.GeneralNames;
import org.bouncycastle.cert.X509CertificateHolder;

/**
 * Makes a JVM trust a test's root in place of Intel's. That takes this class, which no release has:
 * the product itself has no flag, property or file for it.
 */
public final class TestRoot {
  private TestRoot() {}

  /** Holds for the verifiers that this JVM makes until the result is closed. */
  public static AutoCloseable trust(X509Certificate root) throws Exception {
    Root.trusted = of(root);
    return () -> Root.trusted = Root.INTEL;
  }

  /**
   * An option for another JVM, such as in SECUREKEEPER_JAVA_OPTS. Writes two files to the folder.
   */
  public static String javaOption(Path folder, X509Certificate root) throws Exception {
    Files.createDirectories(folder);
    Path certificate = Files.writeString(folder.resolve("test-root.pem"), Pem.encode(root));
    Manifest manifest = new Manifest();
    Attributes attributes = manifest.getMainAttributes();
    attributes.put(Attributes.Name.MANIFEST_VERSION, "1.0");
    attributes.putValue("Premain-Class", TestRoot.class.getName());
    attributes.put(
        Attributes.Name.CLASS_PATH,
        TestRoot.class.getProtectionDomain().getCodeSource().getLocation().toString());
    Path agent = folder.resolve("test-root.jar");
    new JarOutputStream(Files.newOutputStream(agent), manifest).close();
    return "-javaagent:" + agent.toAbsolutePath() + "=" + certificate.toAbsolutePath();
  }

  public static void premain(String certificate) throws Exception {
    try {
      Root.trusted = of(Pem.certificates(Path.of(certificate)).get(0));
    } catch (NoClassDefFoundError e) {
      // A program without the verifier, such as the server, has no root to replace.
    }
  }

  static Root of(X509Certificate root) throws Exception {
    CRLDistPoint points =
        CRLDistPoint.fromExtensions(new X509CertificateHolder(root.getEncoded()).getExtensions());
    if (points == null) {
      return new Root(root.getEncoded(), null);
    }
    GeneralNames names =
        GeneralNames.getInstance(
            points.getDistributionPoints()[0].getDistributionPoint().getName());
    return new Root(root.getEncoded(), URI.create(names.getNames()[0].getName().toString()));
  }
}
