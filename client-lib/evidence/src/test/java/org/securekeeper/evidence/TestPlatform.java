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
import java.util.HexFormat;
import java.util.List;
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
final class TestPlatform {
  static final String PPID = "0f".repeat(16);
  static final String FMSPC = "00aabbcc0000";

  private static final HexFormat HEX = HexFormat.of();
  private static final ASN1ObjectIdentifier SGX = new ASN1ObjectIdentifier("1.2.840.113741.1.13.1");
  private static final String QE_SIGNER = "9e".repeat(32);
  private static final String INTEL_VENDOR = "939a7233f79c4ca9940a0db3957f0607";
  private static final int CURRENT = 5;

  final TestCa root = TestCa.root("Test root");
  String ppid = PPID;
  boolean debug;
  int cpuSvn = CURRENT;
  int qeSvn = CURRENT;
  String qeSigner = QE_SIGNER;
  String status = "UpToDate";
  List<String> advisories = List.of();
  boolean pckRevoked;
  Instant tcbInfoEnds = TOMORROW;
  Instant qeIdentityEnds = TOMORROW;
  Instant crlEnds = TOMORROW;

  private final TestCa pckCa = root.intermediate("Test PCK Processor CA");
  private X509Certificate pck;

  TestPlatform() throws Exception {}

  byte[] quote(String measurement, byte[] reportData) throws Exception {
    KeyPair pckKeys = TestCa.ecKeys("secp256r1");
    pck = pckCa.issue("Test PCK", pckKeys.getPublic(), TOMORROW, sgxExtension());
    byte[] chain = Pem.encode(pck, pckCa.certificate(), root.certificate()).getBytes(UTF_8);

    KeyPair attestation = TestCa.ecKeys("secp256r1");
    byte[] attestationKey = Arrays.copyOfRange(TestEnclave.raw(attestation.getPublic()), 1, 65);
    byte[] authData = new byte[32];
    MessageDigest binding = MessageDigest.getInstance("SHA-256");
    binding.update(attestationKey);
    byte[] qeReport = report(false, "00".repeat(32), qeSigner, binding.digest(authData));

    ByteBuffer quote = ByteBuffer.allocate(8192).order(LITTLE_ENDIAN);
    quote.putShort((short) 3).putShort((short) 2).putLong(0).put(HEX.parseHex(INTEL_VENDOR));
    quote.position(48).put(report(debug, measurement, "00".repeat(32), reportData));
    int signed = quote.position();
    quote.putInt(0).put(sign(attestation, Arrays.copyOf(quote.array(), signed)));
    quote.put(attestationKey).put(qeReport).put(sign(pckKeys, qeReport));
    quote.putShort((short) authData.length).put(authData);
    quote.putShort((short) 5).putInt(chain.length).put(chain);
    quote.putInt(signed, quote.position() - signed - Integer.BYTES);
    return Arrays.copyOf(quote.array(), quote.position());
  }

  /** Writes the collateral for the last quote. */
  void publish(Path folder) throws Exception {
    KeyPair signer = TestCa.ecKeys("secp256r1");
    X509Certificate signing = root.issue("Test TCB signing", signer.getPublic(), TOMORROW);
    Files.writeString(folder.resolve("tcb-signing.pem"), Pem.encode(signing, root.certificate()));
    Files.write(folder.resolve("root.crl"), root.crl(TOMORROW));
    Files.write(
        folder.resolve("pck-processor.crl"),
        pckRevoked ? pckCa.crl(crlEnds, pck) : pckCa.crl(crlEnds));
    Files.writeString(
        folder.resolve("tcb-" + FMSPC + ".json"), signed("tcbInfo", tcbInfo(), signer));
    Files.writeString(
        folder.resolve("qe-identity.json"), signed("enclaveIdentity", qeIdentity(), signer));
  }

  private String tcbInfo() {
    String ids = advisories.stream().map(id -> "'" + id + "'").collect(Collectors.joining(","));
    return "{'id':'SGX','version':3,%s,'fmspc':'%s','pceId':'0000','tcbType':0,'tcbLevels':[%s,%s]}"
        .formatted(
            dates(tcbInfoEnds),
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
            dates(qeIdentityEnds),
            zeros,
            zeros,
            QE_SIGNER,
            level("{'isvsvn':" + CURRENT + "}", "UpToDate", ""),
            level("{'isvsvn':" + (CURRENT - 1) + "}", "OutOfDate", ""));
  }

  private static String dates(Instant end) {
    return "'issueDate':'2020-01-01T00:00:00Z','nextUpdate':'%s','tcbEvaluationDataNumber':1"
        .formatted(end);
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

  private byte[] report(boolean debugFlag, String measurement, String signer, byte[] data) {
    return ByteBuffer.allocate(384)
        .order(LITTLE_ENDIAN)
        .put(48, (byte) (debugFlag ? 7 : 5))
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
