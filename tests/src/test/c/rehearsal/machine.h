/* A stand-in for Linux's SGX driver and an SGX2 CPU, preloaded under Intel's hardware runtime.
 *
 * It refuses what they refuse and says why on standard error. It gives no isolation, and its seal
 * keys are public. These variables of the environment describe the machine:
 *
 *   REHEARSAL_CPU        any text: machines with other texts have other seal keys
 *   REHEARSAL_MICROCODE  the CPU's security version, 1 by default
 *   REHEARSAL_SGX1       if set, the CPU cannot add pages to a running enclave
 */
#pragma once

#define _GNU_SOURCE
#include <openssl/types.h>
#include <signal.h>
#include <ucontext.h>

#include "sgx.h"

#define EXPORT __attribute__((visibility("default")))

/* What this CPU offers an enclave. */
enum {
    OFFERED_FLAGS = DEBUG | MODE64 | PROVISION_KEY | LAUNCH_KEY | KSS,
    OFFERED_XFRM = XFRM_LEGACY | XFRM_AVX | XFRM_AVX512 | XFRM_PKRU,
    OFFERED_MISC = MISC_EXINFO,
    MAX_SIZE_LOG2 = 36,
};

struct page {
    uint16_t epcm;    /* The CPU's entry, or 0 if there is no page. */
    uint8_t ceiling;  /* The most that the driver lets a mapping ask for. */
    bool is_mapped;   /* Whether the device is mapped at this address. */
    uint8_t mapping;  /* What that mapping allows. */
    bool is_busy;     /* For a TCS: whether a thread is inside, */
    uint8_t frame;    /* and how many of its frames hold an interrupted state. */
};

/* One open /dev/sgx_enclave. Its descriptor is a file in memory that holds the pages. */
struct enclave {
    int fd;
    uint64_t allowed_flags;
    struct secs secs;
    struct page *pages; /* Null until ECREATE. */
    EVP_MD_CTX *measurement;
    struct enclave *next;
};

/* One thread, during one call of the vDSO. It lies at the start of the thread's signal stack. */
struct thread {
    ucontext_t *context;
    struct enclave *enclave; /* Null outside enclave mode. */
    uint64_t tcs, host_fs, host_gs, host_signals, fs, gs;
    struct {
        enum vector vector;
        uint64_t address;
        uint32_t code;
    } fault;
};

enum { SIGNAL_STACK = 0x10000 + 0x5e0 }; /* An odd size, by which the handler knows the stack. */

#define REGISTER(thread, name) (*(uint64_t *)&(thread)->context->uc_mcontext.gregs[REG_##name])

static inline bool is_running(const struct enclave *enclave) {
    return enclave->secs.attributes.flags & INITIALIZED;
}

/* device.c. One lock covers all enclaves; it is not held while their code runs. */
void lock(void);
void unlock(void);
struct enclave *enclave_at(uint64_t address);
bool is_provision_device(int fd);
int refuse(int error, const char *why);

/* driver.c */
int driver_ioctl(struct enclave *enclave, unsigned long request, void *argument);

/* pages.c */
struct page *page_at(const struct enclave *enclave, uint64_t address);
int map_pages(struct enclave *enclave, uint64_t start, size_t size, int protection, bool is_new);
void enforce(const struct enclave *enclave, uint64_t start, size_t size);
bool add_on_fault(struct enclave *enclave, uint64_t address);
bool is_usable(const struct enclave *enclave, uint64_t address, int access);

/* encls.c: each returns null, or why the CPU refuses. */
const char *ecreate(struct enclave *enclave, const struct secs *secs);
const char *eadd(struct enclave *enclave, uint64_t offset, uint8_t *content, const struct secinfo *info);
void eextend(struct enclave *enclave, uint64_t offset, const uint8_t *content);
const char *einit(struct enclave *enclave, const struct sigstruct *sigstruct);

/* signature.c */
bool is_signed(const struct sigstruct *sigstruct);

/* enclu.c, keys.c and transitions.c: false means that the thread has a fault to deliver. */
bool enclu(struct thread *thread);
bool fault(struct thread *thread, enum vector vector, uint64_t address, const char *why);
bool check_operand(struct thread *thread, uint64_t address, int alignment, int access);
void finish_with(struct thread *thread, uint64_t error);
bool ereport(struct thread *thread);
bool egetkey(struct thread *thread);
bool eenter(struct thread *thread);
void eexit(struct thread *thread);
struct frame_end *save_state(struct thread *thread);
void deliver_fault(struct thread *thread);

/* cpuid.c */
bool has_sgx2(void);
size_t xsave_size(uint64_t xfrm);
void answer_cpuid(greg_t *registers);

/* vdso.c */
extern const uint8_t vdso_enclu[], vdso_report_exit[];
