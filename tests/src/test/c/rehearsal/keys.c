/* EREPORT and EGETKEY. */
#include "machine.h"

#include <openssl/evp.h>
#include <openssl/sha.h>
#include <stdlib.h>
#include <string.h>

#define COPY(to, from) memcpy(to, from, sizeof(to))

enum { KSS_POLICIES = 0x3c };

static uint8_t microcode(void) {
    const char *version = getenv("REHEARSAL_MICROCODE");
    return version ? atoi(version) : 1;
}

static void cmac(const void *key, const void *message, size_t size, uint8_t *tag) {
    if (!EVP_Q_mac(NULL, "CMAC", NULL, "AES-128-CBC", NULL, key, 16, message, size, tag, 16, NULL)) abort();
}

bool ereport(struct thread *thread) {
    uint64_t target = REGISTER(thread, RBX), data = REGISTER(thread, RCX), out = REGISTER(thread, RDX);
    if (!check_operand(thread, target, 512, R) || !check_operand(thread, data, 128, R) ||
        !check_operand(thread, out, 512, W)) {
        return false;
    }
    const struct secs *secs = &thread->enclave->secs;
    struct report report = {
        .misc_select = secs->misc_select,
        .attributes = secs->attributes,
        .product = secs->product,
        .svn = secs->svn,
        .config_svn = secs->config_svn,
    };
    memset(report.cpu_svn, microcode(), sizeof report.cpu_svn);
    COPY(report.measurement, secs->measurement);
    COPY(report.signer, secs->signer);
    COPY(report.config_id, secs->config_id);
    COPY(report.data, (void *)data);
    /* The stand-in for the quoting enclave takes the start of its own measurement as its report key. */
    cmac((void *)target, &report, offsetof(struct report, key_id), report.mac);
    memcpy((void *)out, &report, sizeof report);
    return true;
}

static enum error check_seal_request(const struct secs *secs, const struct key_request *request) {
    for (size_t i = 0; i < sizeof request->cpu_svn; i++) {
        if (request->cpu_svn[i] > microcode()) return refuse(INVALID_CPUSVN, "a key of newer microcode");
    }
    bool is_newer = request->svn > secs->svn || request->config_svn > secs->config_svn;
    return is_newer ? refuse(INVALID_ISVSVN, "a key of a newer enclave") : 0;
}

static void derive_seal_key(const struct secs *secs, const struct key_request *request, uint8_t *key) {
    struct __attribute__((packed)) {
        struct key_request request;
        uint64_t flags, xfrm;
        uint32_t misc_select;
        uint16_t product;
        uint8_t measurement[32], signer[32];
    } inputs = {
        .request = *request,
        .flags = secs->attributes.flags & (request->attribute_mask.flags | INITIALIZED | DEBUG),
        .xfrm = secs->attributes.xfrm & request->attribute_mask.xfrm,
        .misc_select = secs->misc_select & request->misc_mask,
        .product = secs->product,
    };
    if (request->policy & TO_MEASUREMENT) COPY(inputs.measurement, secs->measurement);
    if (request->policy & TO_SIGNER) COPY(inputs.signer, secs->signer);
    const char *cpu = getenv("REHEARSAL_CPU") ?: "";
    uint8_t fuses[32];
    cmac(SHA256((const uint8_t *)cpu, strlen(cpu), fuses), &inputs, sizeof inputs, key);
}

bool egetkey(struct thread *thread) {
    const struct key_request *request = (void *)REGISTER(thread, RBX);
    uint8_t *key = (void *)REGISTER(thread, RCX);
    if (!check_operand(thread, (uint64_t)request, 512, R) || !check_operand(thread, (uint64_t)key, 16, W)) return false;
    const struct secs *secs = &thread->enclave->secs;
    if (!IS_ZERO(request->reserved1) || !IS_ZERO(request->reserved2) ||
        request->policy & ~(TO_MEASUREMENT | TO_SIGNER | KSS_POLICIES) ||
        (!(secs->attributes.flags & KSS) && (request->policy & KSS_POLICIES || request->config_svn))) {
        return fault(thread, GENERAL_PROTECTION, 0, "a malformed key request");
    }
    bool is_modelled = request->name == SEAL_KEY && !(request->policy & KSS_POLICIES);
    enum error error = is_modelled ? check_seal_request(secs, request)
                                   : (enum error)refuse(INVALID_KEYNAME, "a key that is unknown, or not modelled");
    if (!error) derive_seal_key(secs, request, key);
    finish_with(thread, error);
    return true;
}
