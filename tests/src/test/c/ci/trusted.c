/* Stands in for the SDK's trusted libraries and the CPU's key instructions. Linked with the
 * enclave's own library, it makes the image that runtime.c starts. */

#include <malloc.h>
#include <string.h>
#include <sys/random.h>

#include "sdk.h"

/* As in enclave-edl/securekeeper.config.xml. */
enum { HEAP_AT_START = 0x10000, HEAP_AT_MOST = 0x3FC00000 };
enum { INITIALIZED = 0x1, MODE_64_BIT = 0x4, XFRM_WITH_AVX = 0x7, EXIT_INFO = 0x1 };
enum { SEAL_KEY = 4, TO_MEASUREMENT = 1, TO_SIGNER = 2 };

struct attributes {
  uint64_t flags, xfrm;
};

struct report {
  uint8_t cpu_svn[16];
  uint32_t misc_select;
  uint8_t unused1[28];
  struct attributes attributes;
  uint8_t measurement[32], unused2[160];
  uint16_t product, svn;
  uint8_t unused3[60], data[64], key_id[32], mac[16];
};

struct key_request {
  uint16_t name, policy, svn, unused1;
  uint8_t cpu_svn[16];
  struct attributes mask;
  uint8_t id[32];
  uint32_t misc_mask;
  uint8_t unused2[436];
};

struct sealed {
  struct key_request request;
  uint32_t secret_len;
  uint8_t unused1[12];
  uint32_t payload_len;
  uint8_t unused2[12], tag[16], payload[];
};

_Static_assert(sizeof(struct report) == 432 && sizeof(struct sealed) == 560, "the SDK's sizes");

/* The note that sgx_sign fills. StandIns puts the measurement in. */
__asm__(".pushsection .note.sgxmeta, \"a\", @note\n"
        ".balign 4\n.long 13, 1056, 1\n.asciz \"sgx_metadata\"\n"
        ".quad 0x86A80294635D0E4C\n.fill 1016\n"
        "measurement: .fill 32\n.balign 4\n"
        ".popsection");
extern const uint8_t measurement[32] __attribute__((visibility("hidden")));
extern const char __ehdr_start[] __attribute__((visibility("hidden")));
extern const char _end[] __attribute__((visibility("hidden")));

/* The enclave's library has these, for the SDK. */
int32_t securekeeper_call(uint32_t, const uint8_t *, size_t, uint8_t *, size_t);
uint32_t sgx_rijndael128_cmac_msg(const void *key, const void *message, uint32_t len, void *tag);
typedef uint32_t gcm_t(const void *key, const void *from, uint32_t len, void *to, const void *nonce,
                       uint32_t nonce_len, const void *associated, uint32_t associated_len,
                       const void *tag);
gcm_t sgx_rijndael128GCM_encrypt, sgx_rijndael128GCM_decrypt;

static const uint8_t ZERO_NONCE[12];
static struct cpu cpu;
static size_t heap_used;

void *__real_memalign(size_t align, size_t len);
void __real_free(void *block);

void *__wrap_memalign(size_t align, size_t len) {
  size_t limit = cpu.has_sgx2 ? HEAP_AT_MOST : HEAP_AT_START;
  void *block = heap_used + len > limit ? NULL : __real_memalign(align, len);
  heap_used += malloc_usable_size(block);
  return block;
}

void __wrap_free(void *block) {
  heap_used -= malloc_usable_size(block);
  __real_free(block);
}

int sgx_is_outside_enclave(const char *start, size_t len) {
  return (uintptr_t)start + len <= (uintptr_t)__ehdr_start || (uintptr_t)start >= (uintptr_t)_end;
}

/* The enclave wipes its stack and saved registers. Here its stack is a part of the caller's. */
char **get_thread_data(void) {
  enum { STACK_LIMIT = 3, SAVED_REGISTERS = 4 };
  static _Alignas(4096) char frames[2 * 4096];
  static char *data[5] = {[SAVED_REGISTERS] = frames + 3912};
  data[STACK_LIMIT] = (char *)__builtin_frame_address(0) - 0x8000;
  return data;
}

static int is_aligned(const void *structure) {
  return (uintptr_t)structure % sizeof(uint64_t) == 0;
}

/* Only the target can check the report: its first 16 bytes stand in for its report key. */
uint32_t sgx_create_report(const uint8_t *target, const uint8_t *data, struct report *report) {
  if (report == NULL || !is_aligned(report) || !is_aligned(target)) {
    return INVALID_PARAMETER;
  }
  *report = (struct report){.misc_select = EXIT_INFO,
                            .attributes = {INITIALIZED | MODE_64_BIT, XFRM_WITH_AVX},
                            .product = 1,
                            .svn = 1};
  memcpy(report->cpu_svn, cpu.svn, sizeof cpu.svn);
  memcpy(report->measurement, measurement, sizeof measurement);
  if (data != NULL) {
    memcpy(report->data, data, sizeof report->data);
  }
  return sgx_rijndael128_cmac_msg(target == NULL ? measurement : target, report,
                                  offsetof(struct report, key_id), report->mac);
}

static uint32_t derive(const struct key_request *request, uint8_t key[16]) {
  if (request->name != SEAL_KEY || (request->policy & (TO_MEASUREMENT | TO_SIGNER)) == 0) {
    return INVALID_PARAMETER;
  }
  if (memcmp(request->cpu_svn, cpu.svn, sizeof cpu.svn) > 0) {
    return INVALID_CPUSVN;
  }
  uint8_t identity[sizeof *request + sizeof measurement] = {0};
  memcpy(identity, request, sizeof *request);
  if (request->policy & TO_MEASUREMENT) {
    memcpy(identity + sizeof *request, measurement, sizeof measurement);
  }
  return sgx_rijndael128_cmac_msg(cpu.secret, identity, sizeof identity, key);
}

uint32_t sgx_seal_data_ex(uint16_t policy, struct attributes mask, uint32_t misc_mask,
                          uint32_t associated_len, const uint8_t *associated, uint32_t len,
                          const uint8_t *plain, uint32_t sealed_len, struct sealed *sealed) {
  /* The SDK insists that the key depend on the first two flags: initialized, and debug. */
  if ((mask.flags & 3) != 3 || associated_len != 0 || len == 0 || plain == NULL || sealed == NULL ||
      !is_aligned(sealed) || sealed_len != sizeof *sealed + len) {
    return INVALID_PARAMETER;
  }
  *sealed = (struct sealed){
      .request = {.name = SEAL_KEY, .policy = policy, .svn = 1, .mask = mask, .misc_mask = misc_mask},
      .secret_len = len,
      .payload_len = len};
  memcpy(sealed->request.cpu_svn, cpu.svn, sizeof cpu.svn);
  if (getrandom(sealed->request.id, sizeof sealed->request.id, 0) != sizeof sealed->request.id) {
    return UNEXPECTED;
  }
  uint8_t key[16];
  uint32_t status = derive(&sealed->request, key);
  return status != SUCCESS ? status
                           : sgx_rijndael128GCM_encrypt(key, plain, len, sealed->payload, ZERO_NONCE,
                                                        sizeof ZERO_NONCE, associated, 0, sealed->tag);
}

uint32_t sgx_unseal_data(const struct sealed *sealed, uint8_t *associated, uint32_t *associated_len,
                         uint8_t *plain, uint32_t *len) {
  (void)associated_len;
  if (sealed == NULL || !is_aligned(sealed) || plain == NULL || len == NULL ||
      sealed->secret_len == 0 || sealed->payload_len != sealed->secret_len ||
      *len < sealed->secret_len) {
    return INVALID_PARAMETER;
  }
  *len = sealed->secret_len;
  uint8_t key[16];
  uint32_t status = derive(&sealed->request, key);
  return status != SUCCESS ? status
                           : sgx_rijndael128GCM_decrypt(key, sealed->payload, *len, plain, ZERO_NONCE,
                                                        sizeof ZERO_NONCE, associated, 0, sealed->tag);
}

uint32_t enclave_init(const struct cpu *host) {
  cpu = *host;
  static const uint8_t not_signed[sizeof measurement];
  return memcmp(measurement, not_signed, sizeof measurement) == 0 ? INVALID_METADATA : SUCCESS;
}

uint32_t enclave_entry(struct marshalled *call) {
  if (call == NULL || !sgx_is_outside_enclave((const char *)call, sizeof *call)) {
    return INVALID_PARAMETER;
  }
  call->result =
      securekeeper_call(call->op, call->input, call->input_len, call->output, call->output_len);
  return SUCCESS;
}
