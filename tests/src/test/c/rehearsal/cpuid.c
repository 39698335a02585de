/* CPUID, as this CPU would answer if it were Intel's and had SGX.
 *
 * The instruction cannot be made to trap everywhere, so the test replaces each one in its copy of
 * Intel's runtime with the illegal bytes 0F 04.
 */
#include "machine.h"

#include <cpuid.h>
#include <stdlib.h>

enum { FEATURES = 7, XSAVE = 0xd, SGX = 0x12 };

bool has_sgx2(void) {
    return !getenv("REHEARSAL_SGX1");
}

size_t xsave_size(uint64_t xfrm) {
    /* Asked once, since a hypervisor takes its time over each answer. */
    static size_t ends[10];
    size_t size = 576;
    for (int component = 2; component < 10; component++) {
        if (!(xfrm >> component & 1)) continue;
        unsigned length, offset, unused;
        if (!ends[component] && __get_cpuid_count(XSAVE, component, &length, &offset, &unused, &unused)) {
            ends[component] = offset + length;
        }
        if (ends[component] > size) size = ends[component];
    }
    return size;
}

void answer_cpuid(greg_t *registers) {
    unsigned leaf = registers[REG_RAX], part = registers[REG_RCX], a = 0, b = 0, c = 0, d = 0;
    if (leaf != SGX) __get_cpuid_count(leaf, part, &a, &b, &c, &d);
    if (leaf == 0) {
        a = a < SGX ? SGX : a;
        b = signature_INTEL_ebx, c = signature_INTEL_ecx, d = signature_INTEL_edx;
    } else if (leaf == FEATURES && part == 0) {
        b |= 1 << 2;  /* SGX */
        c |= 1 << 30; /* Flexible launch control */
    } else if (leaf == SGX && part == 0) {
        a = has_sgx2() ? 3 : 1, b = OFFERED_MISC, d = MAX_SIZE_LOG2 << 8 | 31;
    } else if (leaf == SGX && part == 1) {
        a = OFFERED_FLAGS, c = OFFERED_XFRM;
    }
    registers[REG_RAX] = a, registers[REG_RBX] = b, registers[REG_RCX] = c, registers[REG_RDX] = d;
    registers[REG_RIP] += 2;
}
