/* ENCLU, and its leaves that change pages. */
#include "machine.h"

#include <unistd.h>

enum { ZERO_FLAG = 0x40, STATUS_FLAGS = 0x8d5 };

bool fault(struct thread *thread, enum vector vector, uint64_t address, const char *why) {
    thread->fault.vector = vector;
    thread->fault.address = address;
    return refuse(false, why);
}

bool check_operand(struct thread *thread, uint64_t address, int alignment, int access) {
    if (address % alignment || !page_at(thread->enclave, address)) {
        return fault(thread, GENERAL_PROTECTION, 0, "an operand that is misaligned or outside the enclave");
    }
    return is_usable(thread->enclave, address, access) ||
           fault(thread, PAGE_FAULT, address, "an operand in a page that the enclave cannot use");
}

void finish_with(struct thread *thread, uint64_t error) {
    REGISTER(thread, RAX) = error;
    REGISTER(thread, EFL) = (REGISTER(thread, EFL) & ~STATUS_FLAGS) | (error ? ZERO_FLAG : 0);
}

/* The page in RCX and the flags in RBX, which both leaves take. Null after a fault. */
static struct page *operands(struct thread *thread, uint64_t *flags) {
    const struct secinfo *info = (void *)REGISTER(thread, RBX);
    uint64_t address = REGISTER(thread, RCX);
    if (!check_operand(thread, (uint64_t)info, 64, R) || !check_operand(thread, address, PAGE, 0)) return NULL;
    if (!is_well_formed(info)) return fault(thread, GENERAL_PROTECTION, 0, "a SECINFO with reserved bits set"), NULL;
    *flags = info->flags;
    /* On hardware this is a fault that the driver mends, and it leaves the registers in the frame. */
    if (add_on_fault(thread->enclave, address)) save_state(thread);
    struct page *page = page_at(thread->enclave, address);
    if (page->epcm && page->is_mapped && page->mapping) return page;
    return fault(thread, PAGE_FAULT, address, "a page that is missing or not mapped"), NULL;
}

static bool is_fresh_tcs(const struct enclave *enclave, uint64_t address) {
    struct tcs tcs;
    return pread(enclave->fd, &tcs, PAGE, address - enclave->secs.base) == PAGE && IS_ZERO(tcs.reserved) &&
           !(tcs.flags & 1) && !tcs.state && !tcs.exit_pointer && tcs.current_frame < tcs.frame_count;
}

static bool eaccept(struct thread *thread) {
    uint64_t flags, address = REGISTER(thread, RCX);
    struct page *page = operands(thread, &flags);
    if (!page) return false;
    int type = flags & TYPE, state = flags & (PENDING | MODIFIED | RESTRICTED);
    bool is_legal = type == REGULAR ? state && !(state & MODIFIED) : (type == TCS || type == TRIMMED) && state == MODIFIED;
    if (!is_legal) return fault(thread, GENERAL_PROTECTION, 0, "EACCEPT of a state that no change leads to");
    if ((page->epcm ^ flags) & ~RESTRICTED) {
        finish_with(thread, refuse(PAGE_ATTRIBUTES_MISMATCH, "EACCEPT of another change than the one made"));
        return true;
    }
    if (type == TCS && !is_fresh_tcs(thread->enclave, address)) {
        return fault(thread, GENERAL_PROTECTION, 0, "EACCEPT of a malformed TCS");
    }
    page->epcm &= TYPE | RWX;
    enforce(thread->enclave, address, PAGE);
    finish_with(thread, 0);
    return true;
}

static bool emodpe(struct thread *thread) {
    uint64_t flags, address = REGISTER(thread, RCX);
    struct page *page = operands(thread, &flags);
    if (!page) return false;
    if ((page->epcm & (TYPE | PENDING | MODIFIED)) != REGULAR) {
        return fault(thread, PAGE_FAULT, address, "EMODPE of a page that is not regular and accepted");
    }
    if (((page->epcm | flags) & (R | W)) == W) return fault(thread, GENERAL_PROTECTION, 0, "EMODPE to write only");
    page->epcm |= flags & RWX;
    enforce(thread->enclave, address, PAGE);
    return true;
}

static bool run_inside(struct thread *thread, uint32_t leaf) {
    switch (leaf) {
        case EREPORT: return ereport(thread);
        case EGETKEY: return egetkey(thread);
        case EACCEPT: if (has_sgx2()) return eaccept(thread); break;
        case EMODPE: if (has_sgx2()) return emodpe(thread); break;
    }
    return fault(thread, GENERAL_PROTECTION, 0, "a leaf that is illegal in an enclave, or not modelled");
}

bool enclu(struct thread *thread) {
    uint32_t leaf = REGISTER(thread, RAX);
    if (!thread->enclave) return eenter(thread);
    if (leaf == EEXIT) return eexit(thread), true;
    if (!run_inside(thread, leaf)) return false;
    REGISTER(thread, RIP) += 3;
    return true;
}
