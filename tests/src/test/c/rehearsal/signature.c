/* A SIGSTRUCT's RSA signature, and the two quotients that spare the CPU a division. */
#include "machine.h"

#include <openssl/core_names.h>
#include <openssl/evp.h>
#include <openssl/param_build.h>

enum { SIGNED_PART = 128, NUMBER = 384 };

/* Q1 = S^2 / M and Q2 = (S^2 mod M) * S / M, both rounded down. */
static bool has_quotients(const struct sigstruct *sig, const BIGNUM *signature, const BIGNUM *modulus) {
    BN_CTX *numbers = BN_CTX_new();
    BN_CTX_start(numbers);
    BIGNUM *product = BN_CTX_get(numbers), *quotient = BN_CTX_get(numbers), *rest = BN_CTX_get(numbers);
    BIGNUM *given = BN_CTX_get(numbers);
    bool match = BN_sqr(product, signature, numbers) && BN_div(quotient, rest, product, modulus, numbers) &&
                 !BN_cmp(quotient, BN_lebin2bn(sig->q1, NUMBER, given)) && BN_mul(product, rest, signature, numbers) &&
                 BN_div(quotient, NULL, product, modulus, numbers) &&
                 !BN_cmp(quotient, BN_lebin2bn(sig->q2, NUMBER, given));
    BN_CTX_end(numbers);
    BN_CTX_free(numbers);
    return match;
}

static EVP_PKEY *public_key(const BIGNUM *modulus) {
    OSSL_PARAM_BLD *builder = OSSL_PARAM_BLD_new();
    OSSL_PARAM_BLD_push_BN(builder, OSSL_PKEY_PARAM_RSA_N, modulus);
    OSSL_PARAM_BLD_push_uint(builder, OSSL_PKEY_PARAM_RSA_E, 3);
    OSSL_PARAM *parameters = OSSL_PARAM_BLD_to_param(builder);
    EVP_PKEY_CTX *context = EVP_PKEY_CTX_new_from_name(NULL, "RSA", NULL);
    EVP_PKEY *key = NULL;
    EVP_PKEY_fromdata_init(context);
    EVP_PKEY_fromdata(context, &key, EVP_PKEY_PUBLIC_KEY, parameters);
    EVP_PKEY_CTX_free(context);
    OSSL_PARAM_free(parameters);
    OSSL_PARAM_BLD_free(builder);
    return key;
}

bool is_signed(const struct sigstruct *sig) {
    BIGNUM *modulus = BN_lebin2bn(sig->modulus, NUMBER, NULL), *signature = BN_lebin2bn(sig->signature, NUMBER, NULL);
    uint8_t big_endian[NUMBER];
    BN_bn2binpad(signature, big_endian, NUMBER);
    EVP_PKEY *key = public_key(modulus);
    EVP_MD_CTX *check = EVP_MD_CTX_new();
    bool is_good = key && EVP_DigestVerifyInit(check, NULL, EVP_sha256(), NULL, key) == 1 &&
                   EVP_DigestVerifyUpdate(check, sig, SIGNED_PART) == 1 &&
                   EVP_DigestVerifyUpdate(check, &sig->misc_select, SIGNED_PART) == 1 &&
                   EVP_DigestVerifyFinal(check, big_endian, NUMBER) == 1 && has_quotients(sig, signature, modulus);
    EVP_MD_CTX_free(check);
    EVP_PKEY_free(key);
    BN_free(signature);
    BN_free(modulus);
    return is_good;
}
