package org.securekeeper.enclave;

/** An enclave refused a call. After {@link Fault#DEAD} it refuses all others too. */
public final class EnclaveException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  private final Fault fault;

  EnclaveException(Op op, Fault fault) {
    super("The enclave refused " + op + ": " + fault.meaning + ".");
    this.fault = fault;
  }

  public Fault fault() {
    return fault;
  }
}
