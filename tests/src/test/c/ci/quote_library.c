/* Stands in for libsgx_dcap_ql. It refuses what Intel's library refuses before its quoting enclave
 * runs, and leaves the rest to the test's QuotingEnclave, at the socket STAND_IN_QUOTER. */

#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum {
  SUCCESS = 0,
  UNEXPECTED = 0xe001,
  INVALID_PARAMETER = 0xe002,
  KEY_NOT_INITIALIZED = 0xe00f,
  ENCLAVE_LOAD_ERROR = 0xe016,
  INTERFACE_UNAVAILABLE = 0xe00d,
};

enum { TARGET_INFO_LEN = 512, REPORT_LEN = 432 };

/* Asking for the target info is what makes the attestation key. */
static _Atomic _Bool has_key;

/* A request is a letter and its input. The answer is a status and, after SUCCESS, the output. */
static uint32_t ask(char request, const void *in, size_t in_len, void *out, size_t out_len) {
  const char *path = getenv("STAND_IN_QUOTER");
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  if (path == NULL || strlen(path) >= sizeof address.sun_path) {
    return ENCLAVE_LOAD_ERROR;
  }
  strcpy(address.sun_path, path);

  uint32_t status;
  int quoter = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (connect(quoter, (struct sockaddr *)&address, sizeof address) != 0 ||
      send(quoter, &request, 1, MSG_NOSIGNAL) != 1 ||
      (in_len > 0 && send(quoter, in, in_len, MSG_NOSIGNAL) != (ssize_t)in_len) ||
      recv(quoter, &status, sizeof status, MSG_WAITALL) != sizeof status ||
      (status == SUCCESS && recv(quoter, out, out_len, MSG_WAITALL) != (ssize_t)out_len)) {
    status = UNEXPECTED;
  }
  close(quoter);
  return status;
}

static _Bool can_open(const char *device) {
  int opened = open(device, O_RDWR);
  return opened >= 0 && close(opened) == 0;
}

/* Intel's code reads and writes these structures in place. */
static _Bool is_structure(const void *pointer) {
  return pointer != NULL && (uintptr_t)pointer % sizeof(uint64_t) == 0;
}

uint32_t sgx_qe_get_target_info(uint8_t *info) {
  if (!is_structure(info)) {
    return INVALID_PARAMETER;
  }
  memset(info, 0, TARGET_INFO_LEN);
  if (!can_open("/dev/sgx_enclave")) {
    return ENCLAVE_LOAD_ERROR;
  }
  if (!can_open("/dev/sgx_provision")) {
    return INTERFACE_UNAVAILABLE;
  }
  uint32_t status = ask('T', NULL, 0, info, TARGET_INFO_LEN);
  has_key = has_key || status == SUCCESS;
  return status;
}

uint32_t sgx_qe_get_quote_size(uint32_t *size) {
  if (size == NULL) {
    return INVALID_PARAMETER;
  }
  return has_key ? ask('S', NULL, 0, size, sizeof *size) : KEY_NOT_INITIALIZED;
}

uint32_t sgx_qe_get_quote(const uint8_t *report, uint32_t size, uint8_t *quote) {
  if (!is_structure(report) || quote == NULL) {
    return INVALID_PARAMETER;
  }
  uint32_t needed;
  uint32_t status = sgx_qe_get_quote_size(&needed);
  if (status != SUCCESS) {
    return status;
  }
  return size < needed ? INVALID_PARAMETER : ask('Q', report, REPORT_LEN, quote, needed);
}
