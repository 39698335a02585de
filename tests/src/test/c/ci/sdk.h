/* What runtime.c and trusted.c share: the SDK's statuses, and the way into an image. */

#include <stddef.h>
#include <stdint.h>

enum {
  SUCCESS = 0,
  UNEXPECTED = 0x0001,
  INVALID_PARAMETER = 0x0002,
  OUT_OF_MEMORY = 0x0003,
  INVALID_FUNCTION = 0x1001,
  OUT_OF_TCS = 0x1003,
  INVALID_ENCLAVE = 0x2001,
  INVALID_ENCLAVE_ID = 0x2002,
  NDEBUG_ENCLAVE = 0x2004,
  NO_DEVICE = 0x2006,
  INVALID_METADATA = 0x2009,
  MAC_MISMATCH = 0x3001,
  INVALID_CPUSVN = 0x3003,
};

/* The file "cpu" in the machine's folder, which SgxMachine writes. */
struct cpu {
  uint8_t secret[16];
  uint8_t svn[16];
  uint32_t has_sgx2;
  /* Unless it is SUCCESS, every launch ends with it. */
  uint32_t launch_status;
};

/* What sgx_edger8r makes of the ecall. */
struct marshalled {
  int32_t result;
  uint32_t op;
  const uint8_t *input;
  size_t input_len;
  uint8_t *output;
  size_t output_len;
};

typedef uint32_t enclave_init_t(const struct cpu *cpu);
typedef uint32_t enclave_entry_t(struct marshalled *call);
