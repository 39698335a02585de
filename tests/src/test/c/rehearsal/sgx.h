/* SGX's structures and numbers, from volume 3D of Intel's Software Developer's Manual. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { PAGE = 4096 };

enum leaf { EREPORT, EGETKEY, EENTER, ERESUME, EEXIT, EACCEPT, EMODPE };
enum vector { DIVIDE_ERROR = 0, INVALID_OPCODE = 6, GENERAL_PROTECTION = 13, PAGE_FAULT = 14 };

enum error {
    INVALID_ATTRIBUTE = 2,
    PAGE_ATTRIBUTES_MISMATCH = 19,
    PAGE_NOT_MODIFIABLE = 20,
    INVALID_CPUSVN = 32,
    INVALID_ISVSVN = 64,
    INVALID_KEYNAME = 256,
};

/* The flags of a SECINFO, and of a page's entry in the CPU's map (EPCM). R, W and X match PROT_*. */
enum {
    R = 1, W = 2, X = 4, RWX = 7,
    PENDING = 8, MODIFIED = 0x10, RESTRICTED = 0x20,
    TYPE = 0xff00, TCS = 0x100, REGULAR = 0x200, TRIMMED = 0x400,
};

struct secinfo {
    uint64_t flags;
    uint8_t reserved[56];
};

enum { INITIALIZED = 1, DEBUG = 2, MODE64 = 4, PROVISION_KEY = 0x10, LAUNCH_KEY = 0x20, KSS = 0x80 };
enum { XFRM_LEGACY = 3, XFRM_AVX = 4, XFRM_AVX512 = 0xe0, XFRM_PKRU = 0x200 };
enum { MISC_EXINFO = 1 };

struct attributes {
    uint64_t flags, xfrm;
};

struct secs {
    uint64_t size, base;
    uint32_t frame_pages, misc_select;
    uint8_t reserved1[24];
    struct attributes attributes;
    uint8_t measurement[32], reserved2[32], signer[32], reserved3[32], config_id[64];
    uint16_t product, svn, config_svn;
    uint8_t reserved4[3834];
};

struct tcs {
    uint64_t state, flags, frames;
    uint32_t current_frame, frame_count;
    uint64_t entry, exit_pointer, fs_base, gs_base;
    uint32_t fs_limit, gs_limit;
    uint8_t reserved[4024];
};

/* The end of a state save area's frame, whose start is an XSAVE area. */
struct frame_end {
    uint64_t fault_address;
    uint32_t fault_code, reserved1;
    uint64_t registers[18], host_rsp, host_rbp;
    uint32_t exit_info, reserved2;
    uint64_t fs_base, gs_base;
};

/* Its large numbers are little-endian. */
struct sigstruct {
    uint8_t header[16];
    uint32_t vendor, date;
    uint8_t header2[16];
    uint32_t software;
    uint8_t reserved1[84], modulus[384];
    uint32_t exponent;
    uint8_t signature[384];
    uint32_t misc_select, misc_mask;
    uint8_t reserved2[4], family[16];
    struct attributes attributes, attribute_mask;
    uint8_t measurement[32], reserved3[16], extended_product[16];
    uint16_t product, svn;
    uint8_t reserved4[12], q1[384], q2[384];
};

#define SIGSTRUCT_HEADER "\6\0\0\0\xe1\0\0\0\0\0\1\0\0\0\0\0"
#define SIGSTRUCT_HEADER2 "\1\1\0\0\x60\0\0\0\x60\0\0\0\1\0\0\0"

struct report {
    uint8_t cpu_svn[16];
    uint32_t misc_select;
    uint8_t reserved1[12], extended_product[16];
    struct attributes attributes;
    uint8_t measurement[32], reserved2[32], signer[32], reserved3[32], config_id[64];
    uint16_t product, svn, config_svn;
    uint8_t reserved4[42], family[16], data[64], key_id[32], mac[16];
};

enum { REPORT_KEY = 3, SEAL_KEY = 4, TO_MEASUREMENT = 1, TO_SIGNER = 2 };

struct key_request {
    uint16_t name, policy, svn;
    uint8_t reserved1[2], cpu_svn[16];
    struct attributes attribute_mask;
    uint8_t key_id[32];
    uint32_t misc_mask;
    uint16_t config_svn;
    uint8_t reserved2[434];
};

_Static_assert(sizeof(struct secs) == PAGE && sizeof(struct tcs) == PAGE, "pages");
_Static_assert(sizeof(struct frame_end) == 200 && sizeof(struct sigstruct) == 1808, "sizes");
_Static_assert(sizeof(struct report) == 432 && sizeof(struct key_request) == 512, "sizes");

static inline bool is_zero(const uint8_t *bytes, size_t size) {
    while (size > 0 && bytes[size - 1] == 0) size--;
    return size == 0;
}

#define IS_ZERO(array) is_zero(array, sizeof(array))

static inline bool is_well_formed(const struct secinfo *info) {
    return !(info->flags & ~(TYPE | RWX | PENDING | MODIFIED | RESTRICTED)) && IS_ZERO(info->reserved);
}
