package org.securekeeper.evidence;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.securekeeper.evidence.TestCa.TOMORROW;

import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyPair;
import java.security.MessageDigest;
import java.security.Signature;
import java.security.cert.X509Certificate;
import java.time.Instant;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.bouncycastle.asn1.ASN1Encodable;
import org.bouncycastle.asn1.ASN1Enumerated;
import org.bouncycastle.asn1.ASN1Integer;
import org.bouncycastle.asn1.ASN1ObjectIdentifier;
import org.bouncycastle.asn1.DEROctetString;
import org.bouncycastle.asn1.DERSequence;
import org.bouncycastle.asn1.x509.Extension;

/**
 * Plays Intel and an SGX machine under a test CA: it makes DCAP quotes and their collateral. As it
 * starts, all is in order. Tests change one field to spoil one thing.
 */
public final class TestPlatform {
  public static final String PPID = "0f".repeat(16);
  public static final String FMSPC = "00aabbcc0000";

  private static final HexFormat HEX = HexFormat.of();
  private static final ASN1ObjectIdentifier SGX = new ASN1ObjectIdentifier("1.2.840.113741.1.13.1");
  private static final String QE_SIGNER = "9e".repeat(32);
  private static final String INTEL_VENDOR = "939a7233f79c4ca9940a0db3957f0607";
  private static final int CURRENT = 5;

  public final TestCa root;
  public String ppid = PPID;
  public String status = "UpToDate";
  public List<String> advisories = List.of();
  public int tcbEvaluation = 17;
  public int qeEvaluation = 17;
  public Instant tcbInfoEnds = TOMORROW;
  Consumer<ByteBuffer> launch = report -> {};
  int cpuSvn = CURRENT;
  int qeSvn = CURRENT;
  String qeSigner = QE_SIGNER;
  boolean pckRevoked;
  Instant qeIdentityEnds = TOMORROW;
  Instant crlEnds = TOMORROW;

  private final TestCa pckCa;
  private final KeyPair signer;
  private final KeyPair pckKeys = TestCa.ecKeys("secp256r1");
  private final Map<String, X509Certificate> pcks = new HashMap<>();

  public TestPlatform() throws Exception {
    this(TestCa.root("Test root"));
  }

  TestPlatform(TestCa root) throws Exception {
    this(root, root.intermediate("Test PCK Processor CA"), TestCa.ecKeys("secp256r1"));
  }

  private TestPlatform(TestCa root, TestCa pckCa, KeyPair signer) throws Exception {
    this.root = root;
    this.pckCa = pckCa;
    this.signer = signer;
  }

  /** Another machine of this family, for which this one's collateral holds too. */
  public TestPlatform sibling(String otherPpid) throws Exception {
    TestPlatform other = new TestPlatform(root, pckCa, signer);
    other.ppid = otherPpid;
    return other;
  }

  /** Quotes an enclave that was launched as our image asks. */
  public byte[] quote(String measurement, byte[] reportData) throws Exception {
    byte[] report = report(measurement, "00".repeat(32), reportData);
    launch.accept(ByteBuffer.wrap(report).order(LITTLE_ENDIAN).putInt(16, 1).putLong(56, 0xe7));
    return quote(report);
  }

  /** Quotes the first 384 bytes of a report. All quotes of one machine have the same length. */
  public byte[] quote(byte[] reportBody) throws Exception {
    // Intel's library ends the chain as a C string.
    byte[] chain =
        (Pem.encode(pck(), pckCa.certificate(), root.certificate()) + "\0").getBytes(UTF_8);

    KeyPair attestation = TestCa.ecKeys("secp256r1");
    byte[] attestationKey = Arrays.copyOfRange(TestEnclave.raw(attestation.getPublic()), 1, 65);
    byte[] authData = new byte[32];
    MessageDigest binding = MessageDigest.getInstance("SHA-256");
    binding.update(attestationKey);
    byte[] qeReport = report("00".repeat(32), qeSigner, binding.digest(authData));

    ByteBuffer quote = ByteBuffer.allocate(8192).order(LITTLE_ENDIAN);
    quote.putShort((short) 3).putShort((short) 2).putLong(0).put(HEX.parseHex(INTEL_VENDOR));
    quote.position(48).put(reportBody, 0, 384);
    int signed = quote.position();
    quote.putInt(0).put(sign(attestation, Arrays.copyOf(quote.array(), signed)));
    quote.put(attestationKey).put(qeReport).put(sign(pckKeys, qeReport));
    quote.putShort((short) authData.length).put(authData);
    quote.putShort((short) 5).putInt(chain.length).put(chain);
    quote.putInt(signed, quote.position() - signed - Integer.BYTES);
    return Arrays.copyOf(quote.array(), quote.position());
  }

  /** Writes a folder of collateral. */
  public void publish(Path folder) throws Exception {
    Collateral collateral = collateral();
    Files.createDirectories(folder);
    Files.write(folder.resolve("tcb-signing.pem"), collateral.signers());
    Files.write(folder.resolve("root.crl"), collateral.rootCrl());
    Files.write(folder.resolve("pck-processor.crl"), collateral.pckCrl());
    Files.write(folder.resolve("tcb-" + FMSPC + ".json"), collateral.tcbInfo());
    Files.write(folder.resolve("qe-identity.json"), collateral.qeIdentity());
  }

  Collateral collateral() throws Exception {
    X509Certificate signing = root.issue("Test TCB signing", signer.getPublic(), TOMORROW);
    return new Collateral(
        root.crl(TOMORROW),
        pckRevoked ? pckCa.crl(crlEnds, pck()) : pckCa.crl(crlEnds),
        Pem.encode(signing, root.certificate()).getBytes(UTF_8),
        signed("tcbInfo", tcbInfo(), signer).getBytes(UTF_8),
        signed("enclaveIdentity", qeIdentity(), signer).getBytes(UTF_8));
  }

  /** A machine has one certificate for each patch level. */
  private synchronized X509Certificate pck() throws Exception {
    String level = ppid + cpuSvn;
    if (!pcks.containsKey(level)) {
      pcks.put(level, pckCa.issue("Test PCK", pckKeys.getPublic(), TOMORROW, sgxExtension()));
    }
    return pcks.get(level);
  }

  private String tcbInfo() {
    String ids = advisories.stream().map(id -> "'" + id + "'").collect(Collectors.joining(","));
    return "{'id':'SGX','version':3,%s,'fmspc':'%s','pceId':'0000','tcbType':0,'tcbLevels':[%s,%s]}"
        .formatted(
            dates(tcbInfoEnds, tcbEvaluation),
            FMSPC,
            level(platformTcb(CURRENT), status, ids),
            level(platformTcb(CURRENT - 1), "OutOfDate", ""));
  }

  private String qeIdentity() {
    String zeros = "00".repeat(16);
    return ("{'id':'QE','version':2,%s,'miscselect':'00000000','miscselectMask':'FFFFFFFF',"
            + "'attributes':'%s','attributesMask':'%s','mrsigner':'%s','isvprodid':0,"
            + "'tcbLevels':[%s,%s]}")
        .formatted(
            dates(qeIdentityEnds, qeEvaluation),
            zeros,
            zeros,
            QE_SIGNER,
            level("{'isvsvn':" + CURRENT + "}", "UpToDate", ""),
            level("{'isvsvn':" + (CURRENT - 1) + "}", "OutOfDate", ""));
  }

  private static String dates(Instant end, int evaluation) {
    return "'issueDate':'2020-01-01T00:00:00Z','nextUpdate':'%s','tcbEvaluationDataNumber':%d"
        .formatted(end, evaluation);
  }

  private static String platformTcb(int svn) {
    return "{'sgxtcbcomponents':[%s],'pcesvn':1}"
        .formatted(String.join(",", Collections.nCopies(16, "{'svn':" + svn + "}")));
  }

  private static String level(String tcb, String status, String advisories) {
    return "{'tcb':%s,'tcbDate':'2020-01-01T00:00:00Z','tcbStatus':'%s','advisoryIDs':[%s]}"
        .formatted(tcb, status, advisories);
  }

  private static String signed(String key, String document, KeyPair signer) throws Exception {
    String json = document.replace('\'', '"');
    return "{\"%s\":%s,\"signature\":\"%s\"}"
        .formatted(key, json, HEX.formatHex(sign(signer, json.getBytes(UTF_8))));
  }

  private byte[] report(String measurement, String signer, byte[] data) {
    return ByteBuffer.allocate(384)
        .order(LITTLE_ENDIAN)
        .putLong(48, 5)
        .put(64, HEX.parseHex(measurement))
        .put(128, HEX.parseHex(signer))
        .putShort(258, (short) qeSvn)
        .put(320, data)
        .array();
  }

  private Extension sgxExtension() throws Exception {
    byte[] svn = Arrays.copyOf(TestEnclave.filled(cpuSvn), 16);
    DERSequence tcb =
        sequence(field("2.17", new ASN1Integer(1)), field("2.18", new DEROctetString(svn)));
    return Extension.create(
        SGX,
        false,
        sequence(
            field("1", new DEROctetString(HEX.parseHex(ppid))),
            field("2", tcb),
            field("3", new DEROctetString(new byte[2])),
            field("4", new DEROctetString(HEX.parseHex(FMSPC))),
            field("5", new ASN1Enumerated(0))));
  }

  private static DERSequence field(String branch, ASN1Encodable value) {
    return sequence(SGX.branch(branch), value);
  }

  private static DERSequence sequence(ASN1Encodable... items) {
    return new DERSequence(items);
  }

  private static byte[] sign(KeyPair keys, byte[] message) throws Exception {
    Signature signature = Signature.getInstance("SHA256withECDSAinP1363Format");
    signature.initSign(keys.getPrivate());
    signature.update(message);
    return signature.sign();
  }
}
