/* The privileged instructions that build and measure an enclave. */
#include "machine.h"

#include <openssl/evp.h>
#include <openssl/sha.h>
#include <stdlib.h>
#include <string.h>

/* Each step adds a block of 64 bytes to the measurement: its name, then its operands. */
static void measure(struct enclave *enclave, const char *step, const void *operands, size_t size) {
    char block[64] = {0};
    strcpy(block, step);
    memcpy(block + 8, operands, size);
    EVP_DigestUpdate(enclave->measurement, block, sizeof block);
}

static bool is_legal(uint64_t xfrm) {
    bool is_avx512_whole = !(xfrm & XFRM_AVX512) || !(~xfrm & (XFRM_AVX512 | XFRM_AVX));
    return !(~xfrm & XFRM_LEGACY) && !(xfrm & ~(uint64_t)OFFERED_XFRM) && is_avx512_whole;
}

const char *ecreate(struct enclave *enclave, const struct secs *secs) {
    if (!is_legal(secs->attributes.xfrm)) return "ECREATE with an illegal XFRM";
    if (secs->misc_select & ~OFFERED_MISC) return "ECREATE with a MISCSELECT that the CPU lacks";
    if (secs->attributes.flags & ~(uint64_t)OFFERED_FLAGS) return "ECREATE with attributes that the CPU lacks";
    if ((uint64_t)secs->frame_pages * PAGE < xsave_size(secs->attributes.xfrm) + sizeof(struct frame_end)) {
        return "ECREATE with a state save area that is too small";
    }
    if (secs->size < 2 * PAGE || secs->size & (secs->size - 1) || secs->size >> MAX_SIZE_LOG2) {
        return "ECREATE with a size that is no power of two, or out of range";
    }
    if (secs->base % secs->size) return "ECREATE with a base that is not aligned to the size";
    if (!(secs->attributes.flags & MODE64) && secs->base >> 32) return "ECREATE of a 32-bit enclave above 4 GiB";
    if (!IS_ZERO(secs->reserved1) || !IS_ZERO(secs->reserved2) || !IS_ZERO(secs->reserved3) ||
        !IS_ZERO(secs->reserved4)) {
        return "ECREATE with reserved bytes set";
    }
    if (!(secs->attributes.flags & KSS) && (secs->config_svn || !IS_ZERO(secs->config_id))) {
        return "ECREATE with a configuration but no key separation";
    }
    enclave->secs = *secs;
    enclave->pages = calloc(secs->size / PAGE, sizeof(struct page));
    enclave->measurement = EVP_MD_CTX_new();
    EVP_DigestInit(enclave->measurement, EVP_sha256());
    uint32_t operands[] = {secs->frame_pages, secs->size, secs->size >> 32};
    measure(enclave, "ECREATE", operands, sizeof operands);
    return NULL;
}

const char *eadd(struct enclave *enclave, uint64_t offset, uint8_t *content, const struct secinfo *info) {
    if (info->flags == TCS) {
        struct tcs tcs;
        memcpy(&tcs, content, PAGE);
        if (!IS_ZERO(tcs.reserved)) return "EADD of a TCS with reserved bytes set";
        tcs.state = tcs.exit_pointer = tcs.current_frame = 0;
        tcs.flags &= ~1ULL;
        memcpy(content, &tcs, PAGE);
    }
    enclave->pages[offset / PAGE].epcm = info->flags;
    measure(enclave, "EADD", (uint64_t[]){offset, info->flags}, 16);
    return NULL;
}

void eextend(struct enclave *enclave, uint64_t offset, const uint8_t *content) {
    for (size_t at = 0; at < PAGE; at += 256) {
        measure(enclave, "EEXTEND", &(uint64_t){offset + at}, 8);
        EVP_DigestUpdate(enclave->measurement, content + at, 256);
    }
}

const char *einit(struct enclave *enclave, const struct sigstruct *sig) {
    struct secs *secs = &enclave->secs;
    if (memcmp(sig->header, SIGSTRUCT_HEADER, 16) || memcmp(sig->header2, SIGSTRUCT_HEADER2, 16) ||
        sig->exponent != 3 || !IS_ZERO(sig->reserved1) || !IS_ZERO(sig->reserved2) || !IS_ZERO(sig->reserved3) ||
        !IS_ZERO(sig->reserved4) || (!(secs->attributes.flags & KSS) && !IS_ZERO(sig->family))) {
        return "EINIT with a malformed SIGSTRUCT";
    }
    if (!is_signed(sig)) return "EINIT with a bad signature";

    EVP_MD_CTX *so_far = EVP_MD_CTX_new();
    EVP_MD_CTX_copy(so_far, enclave->measurement);
    EVP_DigestFinal(so_far, secs->measurement, NULL);
    EVP_MD_CTX_free(so_far);
    if (memcmp(secs->measurement, sig->measurement, 32)) return "EINIT of pages that are not those measured";

    if (((secs->attributes.flags ^ sig->attributes.flags) & sig->attribute_mask.flags) ||
        ((secs->attributes.xfrm ^ sig->attributes.xfrm) & sig->attribute_mask.xfrm) ||
        ((secs->misc_select ^ sig->misc_select) & sig->misc_mask)) {
        return "EINIT with attributes that the signature forbids";
    }
    SHA256(sig->modulus, sizeof sig->modulus, secs->signer);
    secs->product = sig->product;
    secs->svn = sig->svn;
    secs->attributes.flags |= INITIALIZED;
    return NULL;
}
