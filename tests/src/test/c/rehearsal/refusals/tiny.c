#include "tiny.h"

#include <assert.h>
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <openssl/core_names.h>
#include <openssl/evp.h>
#include <openssl/pem.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

int device = -1;
uint64_t base;
struct secs secs;
struct sigstruct sigstruct;
_Alignas(PAGE) uint8_t image[SPARE];

static const uint64_t FLAGS[] = {REGULAR | R | X, TCS, REGULAR | R | W, REGULAR | R | W, REGULAR | R | W};

extern const uint8_t program[], program_end[];
__asm__(
    ".intel_syntax noprefix\n"
    ".pushsection .rodata\n"
    "program:\n"
    "    mov r10, rcx; mov rax, rdi; mov rbx, rsi; mov rcx, r8; mov rdx, r9\n"
    "    test rax, rax; js 1f\n"
    "    enclu\n"
    "    jmp 2f\n"
    "1:  mov byte ptr [rbx], 1; xor eax, eax\n"
    "2:  mov rdi, rax; mov rbx, r10; mov eax, 4\n"
    "    enclu\n"
    "program_end:\n"
    ".popsection\n"
    ".att_syntax\n");

static void measure(void) {
    EVP_MD_CTX *hash = EVP_MD_CTX_new();
    EVP_DigestInit(hash, EVP_sha256());
    struct { char step[8]; uint64_t operands[7]; } block = {"ECREATE", {(uint64_t)SIZE << 32 | 1}};
    EVP_DigestUpdate(hash, &block, 64);
    for (uint64_t at = 0; at < SPARE; at += 256) {
        if (at % PAGE == 0) EVP_DigestUpdate(hash, &(__typeof__(block)){"EADD", {at, FLAGS[at / PAGE]}}, 64);
        EVP_DigestUpdate(hash, &(__typeof__(block)){"EEXTEND", {at}}, 64);
        EVP_DigestUpdate(hash, image + at, 256);
    }
    EVP_DigestFinal(hash, sigstruct.measurement, NULL);
    EVP_MD_CTX_free(hash);
}

/* With the RSA key on standard input. The program is brief, and frees nothing. */
void sign(void) {
    static EVP_PKEY *key;
    if (!key) key = PEM_read_PrivateKey(stdin, NULL, NULL, NULL);
    uint8_t signature[384];
    EVP_MD_CTX *signing = EVP_MD_CTX_new();
    EVP_DigestSignInit(signing, NULL, EVP_sha256(), NULL, key);
    EVP_DigestSignUpdate(signing, &sigstruct, 128);
    EVP_DigestSignUpdate(signing, (uint8_t *)&sigstruct + 900, 128);
    assert(EVP_DigestSignFinal(signing, signature, &(size_t){384}) == 1);

    BN_CTX *numbers = BN_CTX_new();
    BIGNUM *m = NULL, *s = BN_bin2bn(signature, 384, NULL), *q1 = BN_new(), *q2 = BN_new(), *term = BN_new();
    EVP_PKEY_get_bn_param(key, OSSL_PKEY_PARAM_RSA_N, &m);
    /* Q1 = S^2 / M, and Q2 = (S^3 - Q1 * S * M) / M. */
    BN_sqr(q2, s, numbers), BN_div(q1, NULL, q2, m, numbers);
    BN_mul(q2, q2, s, numbers), BN_mul(term, q1, s, numbers), BN_mul(term, term, m, numbers);
    BN_sub(term, q2, term), BN_div(q2, NULL, term, m, numbers);
    BN_bn2lebinpad(m, sigstruct.modulus, 384), BN_bn2lebinpad(s, sigstruct.signature, 384);
    BN_bn2lebinpad(q1, sigstruct.q1, 384), BN_bn2lebinpad(q2, sigstruct.q2, 384);
}

void prepare(void) {
    close(device);
    device = open("/dev/sgx_enclave", O_RDWR);
    assert(device >= 0);
    base = (uint64_t)mmap(NULL, 3 * SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) / SIZE * SIZE + SIZE;
    struct attributes attributes = {MODE64, XFRM_LEGACY};
    secs = (struct secs){.size = SIZE, .base = base, .frame_pages = 1, .attributes = attributes};
    memset(image, 0, sizeof image);
    memcpy(image, program, program_end - program);
    memcpy(image + THREAD, &(struct tcs){.frames = FRAMES, .frame_count = 2, .fs_base = DATA, .gs_base = DATA}, PAGE);
    sigstruct = (struct sigstruct){.exponent = 3, .attributes = attributes, .attribute_mask = {DEBUG, 0}, .svn = 1};
    memcpy(sigstruct.header, SIGSTRUCT_HEADER, 16);
    memcpy(sigstruct.header2, SIGSTRUCT_HEADER2, 16);
    measure();
    sign();
}

int call(unsigned long request, void *argument) {
    return ioctl(device, request, argument) ? errno : 0;
}

int create(void) {
    return call(SGX_IOC_ENCLAVE_CREATE, &(struct sgx_enclave_create){(uintptr_t)&secs});
}

int add(const void *source, uint64_t offset, uint64_t length, uint64_t flags) {
    struct secinfo info = {.flags = flags};
    struct sgx_enclave_add_pages pages = {(uintptr_t)source, offset, length, (uintptr_t)&info, SGX_PAGE_MEASURE, 0};
    return call(SGX_IOC_ENCLAVE_ADD_PAGES, &pages);
}

int map(uint64_t offset, int protection) {
    return mmap((void *)(base + offset), PAGE, protection, MAP_SHARED | MAP_FIXED, device, 0) == MAP_FAILED ? errno : 0;
}

int load(void) {
    int error = create();
    for (uint64_t at = 0; at < SPARE && !error; at += PAGE) {
        error = add(image + at, at, PAGE, FLAGS[at / PAGE]) ?: map(at, at == CODE ? R | X : R | W);
    }
    return error;
}

int init(void) {
    return call(SGX_IOC_ENCLAVE_INIT, &(struct sgx_enclave_init){(uintptr_t)&sigstruct});
}

void start(void) {
    assert(load() == 0 && init() == 0);
}

static int on_exit_from_enclave(long rdi, long, long, long, long, long, struct sgx_enclave_run *run) {
    run->user_data = run->function == EEXIT ? rdi : -run->exception_vector;
    return 0;
}

long through_vdso(enum leaf how, uint64_t tcs, long leaf, uint64_t rbx, uint64_t rcx, uint64_t rdx) {
    const uint8_t *vdso = (void *)getauxval(AT_SYSINFO_EHDR);
    const Elf64_Shdr *sections = (void *)(vdso + ((Elf64_Ehdr *)vdso)->e_shoff);
    vdso_sgx_enter_enclave_t function = (void *)(vdso + ((Elf64_Sym *)(vdso + sections[1].sh_offset))->st_value);
    struct sgx_enclave_run run = {.tcs = tcs, .user_handler = (uintptr_t)on_exit_from_enclave};
    return function(leaf, rbx, 0, how, rcx, rdx, &run) ?: (long)run.user_data;
}
