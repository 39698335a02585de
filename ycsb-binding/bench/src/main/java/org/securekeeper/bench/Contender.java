package org.securekeeper.bench;

import java.util.Locale;

/** A system that the benchmark can measure. */
enum Contender {
  STOCK_PLAIN("stock ZooKeeper without TLS"),
  STOCK_JDK("stock ZooKeeper, TLS by the JDK"),
  STOCK_OPENSSL("stock ZooKeeper, TLS by OpenSSL"),
  STOCK_TUNED("stock-openssl with three settings changed for speed"),
  CONTROL("a second stock-openssl against the first: noise"),
  SOFTWARE("SecureKeeper, software backend (no isolation)"),
  MODELLED("a model of SGX: software plus 20,000 cycles an ecall"),
  WITNESS("modelled, with every write waiting for a witness"),
  PROXY("software, through the proxy, whose CPU time counts too"),
  AUDITED("software, with every access in the audit trail"),
  COVER_4("software, with all values padded and read in groups of 4"),
  COVER_16("the same with groups of 16"),
  COVER_64("the same with groups of 64"),
  SGX_SIM("SecureKeeper, SGX simulator (no isolation)"),
  NITRO_SIM("a model of Nitro: nitro-sim plus 40 microseconds a call");

  static final int MODELLED_VSOCK_MICROS = 40;
  static final int MODELLED_ECALL_CYCLES = 20_000;

  private final String description;

  Contender(String description) {
    this.description = description;
  }

  String description() {
    return description;
  }

  boolean canBeBaseline() {
    return this == STOCK_JDK || this == STOCK_OPENSSL;
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
