package org.securekeeper.admin.policy;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import javax.security.auth.x500.X500Principal;
import org.bouncycastle.asn1.ASN1Encodable;
import org.bouncycastle.asn1.ASN1ObjectIdentifier;
import org.bouncycastle.asn1.ASN1String;
import org.bouncycastle.asn1.ASN1UTF8String;
import org.bouncycastle.asn1.DERBMPString;
import org.bouncycastle.asn1.DERT61String;
import org.bouncycastle.asn1.DERUTF8String;
import org.bouncycastle.asn1.x500.AttributeTypeAndValue;
import org.bouncycastle.asn1.x500.RDN;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.asn1.x500.style.BCStyle;
import org.securekeeper.admin.CommandException;

/**
 * A certificate's subject, as every spelling under which an enclave may meet it. An enclave
 * compares the exact text of RFC 2253, and what people paste leaves two things open. Tools print
 * the attributes in opposite orders. And that text shows all but nine attributes as encoded bytes,
 * which depend on the string type that the CA chose.
 *
 * @param spellings the first is the text as RFC 2253 reads it
 */
public record Subject(List<String> spellings) {
  private static final int MAX_SPELLINGS = 256;
  private static final Pattern LABEL = Pattern.compile("(?i)^\\s*(subject\\s*[=:]|owner:)\\s*");

  /** A separator and a blank, which RFC 2253 never has and OpenSSL's own order always does. */
  private static final Pattern LOOSE = Pattern.compile("(?<!\\\\)(\\\\\\\\)*,\\s");

  /** The names that OpenSSL and Windows print and Java does not know. */
  private static final Map<String, String> KEYWORDS =
      Map.ofEntries(
          Map.entry("E", BCStyle.E.getId()),
          Map.entry("SN", BCStyle.SURNAME.getId()),
          Map.entry("G", BCStyle.GIVENNAME.getId()),
          Map.entry("GN", BCStyle.GIVENNAME.getId()),
          Map.entry("TITLE", BCStyle.T.getId()),
          Map.entry("NAME", BCStyle.NAME.getId()),
          Map.entry("ROLE", BCStyle.ROLE.getId()),
          Map.entry("PSEUDONYM", BCStyle.PSEUDONYM.getId()),
          Map.entry("DESCRIPTION", BCStyle.DESCRIPTION.getId()),
          Map.entry("POSTALCODE", BCStyle.POSTAL_CODE.getId()),
          Map.entry("BUSINESSCATEGORY", BCStyle.BUSINESS_CATEGORY.getId()),
          Map.entry("GENERATIONQUALIFIER", BCStyle.GENERATION.getId()),
          Map.entry("ORGANIZATIONIDENTIFIER", BCStyle.ORGANIZATION_IDENTIFIER.getId()),
          Map.entry("JURISDICTIONC", BCStyle.JURISDICTION_C.getId()),
          Map.entry("JURISDICTIONST", BCStyle.JURISDICTION_ST.getId()),
          Map.entry("JURISDICTIONL", BCStyle.JURISDICTION_L.getId()));

  /** The one spelling of this certificate's subject. */
  public static Subject of(X509Certificate certificate) {
    return new Subject(spell(certificate.getSubjectX500Principal(), false, true));
  }

  /** For a grant: both orders only if the text does not tell which is meant. */
  static Subject toGrant(String text) {
    return parse(text, LOOSE.matcher(text).find());
  }

  /** For a revocation, which must not miss: both orders, whatever the text looks like. */
  public static Subject toRevoke(String text) {
    return parse(text, true);
  }

  private static Subject parse(String text, boolean eitherOrder) {
    String bare = LABEL.matcher(text).replaceFirst("");
    X500Principal name;
    try {
      name = new X500Principal(bare, KEYWORDS);
    } catch (IllegalArgumentException e) {
      throw notASubject(text);
    }
    // OpenSSL's oldest form, C=US/O=Example, would parse as one attribute with a long value.
    if (bare.isBlank() || bare.matches("(?is).*/(CN|OU?|C|L|ST|DC|emailAddress)=.*")) {
      throw notASubject(text);
    }
    boolean exact = name.getName().equals(bare);
    List<String> spellings = new ArrayList<>(spell(name, false, exact));
    if (eitherOrder) {
      spellings.addAll(spell(name, true, exact));
    }
    return new Subject(spellings.stream().distinct().toList());
  }

  private static List<String> spell(X500Principal name, boolean reversed, boolean exact) {
    List<RDN> parts = Arrays.asList(X500Name.getInstance(name.getEncoded()).getRDNs());
    if (!reversed) {
      Collections.reverse(parts); // RFC 2253 starts with a certificate's last attribute.
    }
    List<String> spellings = List.of("");
    String separator = "";
    for (RDN part : parts) {
      for (AttributeTypeAndValue attribute : part.getTypesAndValues()) {
        String before = separator;
        List<String> endings = spell(attribute, exact);
        spellings =
            spellings.stream().flatMap(s -> endings.stream().map(end -> s + before + end)).toList();
        if (spellings.size() > MAX_SPELLINGS) {
          throw new CommandException(
              "The subject has too many unusual attributes. Give its certificate in place of the text");
        }
        separator = "+";
      }
      separator = ",";
    }
    return spellings;
  }

  private static List<String> spell(AttributeTypeAndValue attribute, boolean exact) {
    ASN1ObjectIdentifier type = attribute.getType();
    ASN1Encodable value = attribute.getValue();
    if (!(value instanceof ASN1String string)) {
      return List.of(spell(type, value));
    }
    String text = string.getString();
    String readable = spell(type, new DERUTF8String(text));
    if (!readable.startsWith(type.getId())) {
      return List.of(readable);
    }
    List<ASN1Encodable> encodings = new ArrayList<>(List.of(value));
    if (!exact && value instanceof ASN1UTF8String) {
      encodings.add(new DERBMPString(text));
      if (ISO_8859_1.newEncoder().canEncode(text)) {
        encodings.add(new DERT61String(text));
      }
    } else if (!exact) {
      encodings.add(new DERUTF8String(text));
    }
    return encodings.stream().map(each -> spell(type, each)).toList();
  }

  private static String spell(ASN1ObjectIdentifier type, ASN1Encodable value) {
    try {
      return new X500Principal(new X500Name(new RDN[] {new RDN(type, value)}).getEncoded())
          .getName();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static CommandException notASubject(String text) {
    return new CommandException(
        "'%s' is not a subject like CN=reports,O=Example. 'openssl x509 -noout -subject -nameopt RFC2253' prints one"
            .formatted(text));
  }
}
