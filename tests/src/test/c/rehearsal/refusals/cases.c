/* What the driver and the CPU refuse, each beside the nearest thing that they accept. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "tiny.h"

enum { GP = -GENERAL_PROTECTION, PF = -PAGE_FAULT, RW = REGULAR | R | W };

static int cases, failures;

/* Runs the steps on an enclave of their own, and compares the outcome of the last. */
#define CASE(expected, ...)                                                               \
    do {                                                                                  \
        prepare();                                                                        \
        long outcome = (__VA_ARGS__);                                                     \
        cases++;                                                                          \
        if (outcome != (expected)) {                                                      \
            failures++;                                                                   \
            printf("%s gives %ld, not %s\n", #__VA_ARGS__, outcome, #expected);           \
        }                                                                                 \
    } while (0)

static void creating(void) {
    CASE(0, create());
    CASE(EINVAL, create(), create());
    CASE(EIO, secs.base += PAGE, create());
    CASE(EIO, secs.size -= PAGE, create());
    CASE(EIO, secs.frame_pages = 0, create());
    CASE(EIO, secs.attributes.xfrm = 1, create());
    CASE(EIO, secs.attributes.xfrm |= XFRM_AVX512, create());
    CASE(EIO, secs.attributes.flags |= INITIALIZED, create());
    CASE(EIO, secs.misc_select = 2, create());
    CASE(EIO, secs.reserved4[9] = 1, create());
    CASE(EIO, secs.config_svn = 1, create());
    CASE(ENOTTY, call(0x1234, NULL));
}

static void adding(void) {
    CASE(0, create(), add(image, DATA, PAGE, RW));
    CASE(EINVAL, add(image, DATA, PAGE, RW));
    CASE(EINVAL, start(), add(image, SPARE, PAGE, RW));
    CASE(EINVAL, create(), add(image + 16, DATA, PAGE, RW));
    CASE(EINVAL, create(), add(image, DATA + 16, PAGE, RW));
    CASE(EINVAL, create(), add(image, DATA, 0, RW));
    CASE(EINVAL, create(), add(image, DATA, PAGE + 16, RW));
    CASE(EINVAL, create(), add(image, SIZE - PAGE, 2 * PAGE, RW));
    CASE(EINVAL, create(), add(image, DATA, PAGE, REGULAR | W));
    CASE(EINVAL, create(), add(image, DATA, PAGE, RW | PENDING));
    CASE(EINVAL, create(), add(image, DATA, PAGE, TRIMMED));
    CASE(EINVAL, create(), add(image + THREAD, THREAD, PAGE, TCS | R));
    CASE(EFAULT, create(), add((void *)base, DATA, PAGE, RW));
    CASE(EBUSY, load(), add(image, DATA, PAGE, RW));
    CASE(EIO, image[THREAD + 100] = 1, load());
}

static void mapping(void) {
    CASE(0, start(), map(CODE, R));
    CASE(EACCES, start(), map(CODE, R | W));
    CASE(EACCES, start(), map(SIZE, R));
    CASE(EACCES, start(), mprotect((void *)base + DATA, PAGE, RWX) ? errno : 0);
    CASE(EINVAL, start(), mmap((void *)base, PAGE, R, MAP_PRIVATE | MAP_FIXED, device, 0), errno);
}

static int allow_provisioning(const char *path) {
    return call(SGX_IOC_ENCLAVE_PROVISION, &(struct sgx_enclave_provision){open(path, O_RDONLY)});
}

static void starting(void) {
    CASE(0, load(), init());
    CASE(EINVAL, init());
    CASE(EINVAL, start(), init());
    CASE(EPERM, image[DATA + 99] = 1, load(), init());
    CASE(EPERM, secs.frame_pages = 2, load(), init());
    CASE(EPERM, load(), add(image, SPARE, PAGE, RW), init());
    CASE(0, sigstruct.svn++, sign(), load(), init());
    CASE(EPERM, sigstruct.svn++, load(), init());
    CASE(EPERM, sigstruct.date++, load(), init());
    CASE(EPERM, sigstruct.q1[0] ^= 1, load(), init());
    CASE(EPERM, sigstruct.q2[0] ^= 1, load(), init());
    CASE(EPERM, sigstruct.exponent = 65537, load(), init());
    CASE(EPERM, sigstruct.header[0]++, sign(), load(), init());
    CASE(EPERM, sigstruct.reserved3[0]++, sign(), load(), init());
    CASE(EINVAL, sigstruct.vendor = 1, sign(), load(), init());
    CASE(EPERM, secs.attributes.flags |= DEBUG, load(), init());
    CASE(EPERM, sigstruct.misc_select = sigstruct.misc_mask = MISC_EXINFO, sign(), load(), init());
    CASE(EINVAL, sigstruct.misc_select = sigstruct.misc_mask = 2, sign(), load(), init());
    CASE(EACCES, secs.attributes.flags |= PROVISION_KEY, load(), init());
    CASE(0, secs.attributes.flags |= PROVISION_KEY, load(), allow_provisioning("/dev/sgx_provision"), init());
    CASE(EINVAL, load(), allow_provisioning("/dev/null"));
}

static void entering(void) {
    CASE(0, start(), enter(EENTER, base + THREAD));
    CASE(-EINVAL, start(), enter(EEXIT, base + THREAD));
    CASE(GP, load(), enter(EENTER, base + THREAD));
    CASE(GP, start(), enter(EENTER, base + THREAD + 8));
    CASE(PF, start(), enter(EENTER, base + DATA));
    CASE(PF, start(), map(THREAD, 0), enter(EENTER, base + THREAD));
    CASE(PF, start(), map(FRAMES, R), enter(EENTER, base + THREAD));
    CASE(GP, start(), enter(ERESUME, base + THREAD));
    CASE(GP, start(), run(EENTER, base + THREAD, 0, 0));
    CASE(PF, start(), run(WRITE, base + CODE, 0, 0));
    CASE(PF, start(), run(WRITE, base + THREAD, 0, 0));
    CASE(PF, start(), map(DATA, R), run(WRITE, base + DATA, 0, 0));
    CASE(1, start(), map(DATA, R), run(WRITE, base + DATA, 0, 0), map(DATA, R | W), enter(ERESUME, base + THREAD),
         *(uint8_t *)(base + DATA));
    CASE(GP, start(), run(WRITE, 0, 0, 0), run(WRITE, 0, 0, 0), enter(EENTER, base + THREAD));
}

static long on_page(enum leaf leaf, uint64_t offset, uint64_t flags) {
    *(struct secinfo *)(base + DATA) = (struct secinfo){.flags = flags};
    return run(leaf, base + DATA, base + offset, 0);
}

static void grow(void) {
    start(), map(SPARE, R | W), on_page(EACCEPT, SPARE, RW | PENDING);
}

static int restrict_to(uint64_t offset, uint64_t permissions) {
    struct sgx_enclave_restrict_permissions request = {offset, PAGE, permissions, 0, 0};
    return call(SGX_IOC_ENCLAVE_RESTRICT_PERMISSIONS, &request);
}

static int retype(uint64_t type) {
    return call(SGX_IOC_ENCLAVE_MODIFY_TYPES, &(struct sgx_enclave_modify_types){SPARE, PAGE, type >> 8, 0, 0});
}

static int remove_spare(void) {
    return call(SGX_IOC_ENCLAVE_REMOVE_PAGES, &(struct sgx_enclave_remove_pages){SPARE, PAGE, 0});
}

static long write_spare(void) {
    return run(WRITE, base + SPARE, 0, 0);
}

static void changing_pages(void) {
    CASE(0, grow(), write_spare());
    CASE(PF, start(), map(SPARE, R | W), write_spare());
    CASE(PF, start(), on_page(EACCEPT, SPARE, RW | PENDING));
    CASE(GP, start(), map(SPARE, R | W), on_page(EACCEPT, SPARE + 8, RW | PENDING));
    CASE(GP, start(), map(SPARE, R | W), on_page(EACCEPT, SPARE, RW));
    CASE(GP, start(), map(SPARE, R | W), on_page(EACCEPT, SPARE, RW | PENDING | 0x40));
    CASE(PAGE_ATTRIBUTES_MISMATCH, start(), map(SPARE, R | W), on_page(EACCEPT, SPARE, RW | X | PENDING));
    CASE(PAGE_ATTRIBUTES_MISMATCH, grow(), on_page(EACCEPT, SPARE, RW | PENDING));

    CASE(0, grow(), restrict_to(SPARE, R), on_page(EACCEPT, SPARE, REGULAR | R | RESTRICTED));
    CASE(PF, grow(), restrict_to(SPARE, R), write_spare());
    CASE(0, grow(), restrict_to(SPARE, R), on_page(EMODPE, SPARE, RW), write_spare());
    CASE(GP, grow(), restrict_to(SPARE, 0), on_page(EMODPE, SPARE, REGULAR | W));
    CASE(PF, start(), map(SPARE, R | W), on_page(EMODPE, SPARE, RW));
    CASE(EINVAL, load(), restrict_to(DATA, R));
    CASE(EINVAL, grow(), restrict_to(SPARE, W));
    CASE(EINVAL, start(), restrict_to(THREAD, R));
    CASE(EFAULT, start(), restrict_to(SPARE, R));

    CASE(0, grow(), retype(TRIMMED), on_page(EACCEPT, SPARE, TRIMMED | MODIFIED), remove_spare());
    CASE(0, grow(), write_spare(), retype(TRIMMED), on_page(EACCEPT, SPARE, TRIMMED | MODIFIED), remove_spare(),
         on_page(EACCEPT, SPARE, RW | PENDING), *(uint8_t *)(base + SPARE));
    CASE(EPERM, grow(), remove_spare());
    CASE(EPERM, grow(), retype(TRIMMED), remove_spare());
    CASE(PF, grow(), retype(TRIMMED), write_spare());
    CASE(EINVAL, grow(), retype(REGULAR));
    CASE(EFAULT, start(), map(SPARE, R | W), write_spare(), retype(TRIMMED));
    CASE(GP, grow(), retype(TCS), on_page(EACCEPT, SPARE, TCS | MODIFIED));
}

static long get_key(struct key_request request) {
    *(struct key_request *)(base + DATA) = request;
    return run(EGETKEY, base + DATA, base + DATA + 512, 0);
}

/* Whether an enclave with these flags gets the seal key of one without. */
static bool shares_key(uint64_t flags, uint64_t mask) {
    struct key_request request = {.name = SEAL_KEY, .policy = TO_MEASUREMENT, .attribute_mask = {mask, 0}};
    uint8_t key[16];
    start(), get_key(request), memcpy(key, (void *)base + DATA + 512, 16);
    prepare(), secs.attributes.flags |= flags, start(), get_key(request);
    return !memcmp(key, (void *)base + DATA + 512, 16);
}

static void keys_and_reports(void) {
    CASE(0, start(), run(EREPORT, base + DATA, base + DATA + 128, base + DATA + 512));
    CASE(GP, start(), run(EREPORT, base + DATA + 256, base + DATA, base + DATA + 512));
    CASE(GP, start(), run(EREPORT, base + DATA, base + DATA + 64, base + DATA + 512));
    CASE(GP, start(), run(EREPORT, base + DATA, base + DATA, base + DATA + 256));
    CASE(GP, start(), run(EREPORT, (uintptr_t)image, base + DATA, base + DATA));
    CASE(PF, start(), run(EREPORT, base + DATA, base + DATA, base + CODE));

    CASE(0, start(), get_key((struct key_request){.name = SEAL_KEY, .svn = 1, .cpu_svn = {1}}));
    CASE(INVALID_ISVSVN, start(), get_key((struct key_request){.name = SEAL_KEY, .svn = 2}));
    CASE(INVALID_CPUSVN, start(), get_key((struct key_request){.name = SEAL_KEY, .cpu_svn = {2}}));
    CASE(INVALID_KEYNAME, start(), get_key((struct key_request){.name = 9}));
    CASE(GP, start(), get_key((struct key_request){.name = SEAL_KEY, .policy = 4}));
    CASE(GP, start(), get_key((struct key_request){.name = SEAL_KEY, .reserved2 = {1}}));
    CASE(GP, start(), run(EGETKEY, base + DATA + 256, base + DATA, 0));
    CASE(GP, start(), run(EGETKEY, base + DATA, base + DATA + 520, 0));
    CASE(true, shares_key(KSS, 0));
    CASE(false, shares_key(KSS, KSS));
}

int main(void) {
    creating(), adding(), mapping(), starting(), entering(), changing_pages(), keys_and_reports();
    printf("%d of %d cases failed\n", failures, cases);
    return failures != 0;
}
