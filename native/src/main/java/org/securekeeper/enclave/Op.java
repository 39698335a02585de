package org.securekeeper.enclave;

/** What the host can ask of an enclave. The core's enclave.rs reads each input. */
public enum Op {
  FETCH(0),
  ATTEST(1),
  INSTALL(2),
  LOAD(3),
  OPEN(4),
  PUMP(5),
  CLOSE(6),
  NUMBER(7),
  RECOGNIZE(8),
  DISMISS(9),
  RULES(10),
  BEGIN(11),
  PLANT(12),
  STEP(13),
  STATE(14),
  EXPORT(15),
  IMPORT(16),
  RESIGN(17),
  PUMP_MANY(18),
  // Only a guest knows these.
  BOOT(100),
  KEEP(101),
  RESUME(102),
  RELEASE(103);

  final int code;

  Op(int code) {
    this.code = code;
  }
}
