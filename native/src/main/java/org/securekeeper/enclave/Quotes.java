package org.securekeeper.enclave;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.securekeeper.base.UnavailableException;

/** DCAP quotes, from Intel's quoting enclave on this host. The owner is who checks them. */
final class Quotes {
  static final String PROVIDER_FIX =
      "Install libsgx-dcap-default-qpl, and name a certificate caching service (PCCS) that knows"
          + " this machine in /etc/sgx_default_qcnl.conf.";

  /** After the header, the report, and the signatures, key and report of the quoting enclave. */
  private static final int AUTHENTICATION_DATA = 48 + 384 + 4 + 64 + 64 + 384 + 64;

  private static final short CERTIFICATE_CHAIN = 5;

  /** How the bridge's quote.rs words a code of the library's. */
  private static final Pattern CODE = Pattern.compile(" returned (0x\\p{XDigit}{4})$");

  private Quotes() {}

  static byte[] target() {
    Bridge.load();
    try {
      return Bridge.quoteTarget();
    } catch (IOException e) {
      throw unavailable(e);
    }
  }

  static byte[] of(byte[] report) {
    try {
      return requireChain(Bridge.quote(report));
    } catch (IOException e) {
      throw unavailable(e);
    }
  }

  /** With no provider the library still quotes, but leaves out what the owner needs. */
  static byte[] requireChain(byte[] quote) {
    ByteBuffer fields = ByteBuffer.wrap(quote).order(ByteOrder.LITTLE_ENDIAN);
    if (quote.length >= AUTHENTICATION_DATA + Short.BYTES) {
      int kind = AUTHENTICATION_DATA + Short.BYTES + fields.getChar(AUTHENTICATION_DATA);
      if (quote.length >= kind + Short.BYTES && fields.getShort(kind) == CERTIFICATE_CHAIN) {
        return quote;
      }
    }
    throw new UnavailableException(
        "The quote has no platform certificate. "
            + PROVIDER_FIX
            + " If both are there, check that the file is valid JSON.");
  }

  private static UnavailableException unavailable(IOException cause) {
    Matcher code = CODE.matcher(String.valueOf(cause.getMessage()));
    String advice =
        code.find()
            ? IntelErrors.ofQuote(Integer.decode(code.group(1)))
            : "Install libsgx-dcap-ql from Intel's SGX package repository.";
    return new UnavailableException(
        "Cannot make a quote (%s). %s".formatted(cause.getMessage(), advice), cause);
  }
}
