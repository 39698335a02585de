package org.securekeeper.enclave;

/** The cause and the fix of the codes that Intel's libraries return. docs/hosts.md has them too. */
final class IntelErrors {
  static final String PROVISION_FIX =
      "Add the user to the device's group, usually sgx_prv; in a pod, give that group's number in"
          + " supplementalGroups.";

  private static final String SETTINGS = "/etc/sgx_default_qcnl.conf";
  private static final String FEWER_ENCLAVES =
      "Lower securekeeper.maxEnclaves, and put more clients in each enclave with"
          + " securekeeper.clientsPerEnclave.";

  private IntelErrors() {}

  /** For an {@code sgx_status_t} of sgx_error.h, from starting an enclave. */
  static String ofLaunch(int status) {
    return switch (status) {
      // The runtime has no code of its own for a failed pthread_create, or for EPERM from mmap.
      case 0x0001 ->
          "The process may start no more threads, or /dev is mounted noexec. Raise the limit on"
              + " tasks, or run `mount -o remount,exec /dev`.";
      case 0x0002 ->
          "The driver refused what the runtime passed it. Report this, with the output of"
              + " `securekeeper doctor --full`.";
      case 0x0003, 0x2005 -> "Memory or enclave memory has run out. " + FEWER_ENCLAVES;
      case 0x000a, 0x2007 ->
          "The process has no room for another mapping. Raise vm.max_map_count, and lift any limit"
              + " on its address space.";
      case 0x2000, 0x2001, 0x2003, 0x200e ->
          "The image is damaged. Install SecureKeeper again, or build it again.";
      // The runtime takes only metadata for SGX1 where the heap cannot grow.
      case 0x2009, 0x200d ->
          "The image is newer than the SGX runtime, or needs SGX2. Update libsgx-urts, and use a CPU"
              + " with SGX2 and Linux 6.0 or later.";
      case 0x2006 ->
          "The process cannot open /dev/sgx_enclave, or has no file descriptor left. Check the"
              + " rights on the device, and the limit on open files.";
      case 0x0008, 0x2010, 0x3002 ->
          "The CPU lacks a feature that the image is signed for. Use a CPU with SGX2, and pass all of"
              + " its features to a virtual machine.";
      case 0x4004 ->
          "A security policy forbids the enclave's pages to be executable. Look for a denial by"
              + " SELinux or AppArmor in the system's log.";
      default -> "Intel's sgx_error.h names this status. Run `securekeeper doctor --full`.";
    };
  }

  /** For a {@code quote3_error_t} of sgx_ql_lib_common.h. */
  static String ofQuote(int code) {
    return switch (code) {
      case 0xe003, 0xe012 -> "There is no memory left for the quoting enclave. " + FEWER_ENCLAVES;
      // The first of Intel's enclaves needs that device, and its loader has only this code.
      case 0xe00d ->
          "The process may not open /dev/sgx_provision, or libsgx-ae-pce is missing. "
              + PROVISION_FIX;
      case 0xe016 ->
          "Intel's own enclaves cannot be started. Install libsgx-ae-qe3, libsgx-ae-id-enclave and"
              + " libsgx-ae-pce, and check the rights on /dev/sgx_enclave.";
      case 0xe00f, 0xe014, 0xe015 ->
          "The quoting enclave restarted, or its certificate changed, during the quote. Try again; a"
              + " replica does so by itself.";
      case 0xe010, 0xe018 ->
          "The caching service's certificate does not fit this machine, as after a firmware update."
              + " Refresh the service's cache, or register the machine again.";
      case 0xe011, 0xe047, 0xe049 ->
          "The caching service does not know this machine. Register it with Intel's"
              + " PCKIDRetrievalTool; on a server with several sockets, also install sgx-ra-service.";
      // The provider gives this code for HTTP 403 too.
      case 0xe019, 0xe041 ->
          "The caching service cannot be reached, or forbids the request. Check pccs_url in "
              + SETTINGS
              + ", the firewall and any proxy, and that libcurl is installed.";
      case 0xe035 -> "The process may not open /dev/sgx_provision. " + PROVISION_FIX;
      case 0xe03f ->
          "Intel's aesmd service cannot open /dev/sgx_enclave. Pass the device to it, or unset"
              + " SGX_AESM_ADDR.";
      case 0xe040, 0xe042, 0xe043 ->
          "The caching service is unavailable, or Intel's aesmd service is if SGX_AESM_ADDR is set."
              + " Start it, or wait for it.";
      case 0xe044, 0xe046 ->
          "The caching service gave an answer that makes no sense. Read its log, and check that"
              + " pccs_url in "
              + SETTINGS
              + " ends in /sgx/certification/v4/.";
      case 0xe065 ->
          "The caching service's TLS certificate is not trusted. Add its CA to the system's store, or"
              + " set use_secure_cert to false in "
              + SETTINGS
              + ": the owner checks Intel's signatures either way.";
      case 0xe067 -> SETTINGS + " is not valid JSON. Correct it.";
      default ->
          "Intel's sgx_ql_lib_common.h names this code, and the library prints more on standard"
              + " error.";
    };
  }
}
