/* Into and out of enclave mode: EENTER, ERESUME, EEXIT, and the exit that a fault forces. */
#include "machine.h"

#include <immintrin.h>
#include <string.h>
#include <unistd.h>

/* The order of the registers in a frame. */
static const int SAVED[18] = {REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI, REG_R8,
                              REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_EFL, REG_RIP};

/* In an XSAVE area, the kernel keeps notes of its own between these two. */
enum { LEGACY_END = 464, XSAVE_HEADER = 512, XSAVE_COMPONENTS = 576 };

#define SIGNAL(number) (1ULL << ((number) - 1))

/* The kernel's mask is the first word of the C library's. */
static uint64_t *blocked_signals(const struct thread *thread) {
    return (uint64_t *)&thread->context->uc_sigmask;
}

static struct tcs read_tcs(const struct enclave *enclave, uint64_t address) {
    struct tcs tcs = {0};
    return pread(enclave->fd, &tcs, PAGE, address - enclave->secs.base) == PAGE ? tcs : (struct tcs){0};
}

static uint8_t *frame_at(const struct enclave *enclave, const struct tcs *tcs, int index) {
    return (uint8_t *)enclave->secs.base + tcs->frames + (size_t)index * enclave->secs.frame_pages * PAGE;
}

static struct frame_end *end_of(const struct enclave *enclave, uint8_t *frame) {
    return (struct frame_end *)(frame + enclave->secs.frame_pages * PAGE) - 1;
}

static void copy_xsave(uint8_t *to, const uint8_t *from, uint64_t xfrm) {
    uint64_t *in_use = (uint64_t *)(to + XSAVE_HEADER);
    memcpy(to, from, LEGACY_END);
    *in_use = (*in_use & ~xfrm) | (*(const uint64_t *)(from + XSAVE_HEADER) & xfrm);
    memcpy(to + XSAVE_COMPONENTS, from + XSAVE_COMPONENTS, xsave_size(xfrm) - XSAVE_COMPONENTS);
}

static const char *why_not_enter(const struct enclave *enclave, const struct page *page, const struct tcs *tcs, int frame) {
    if ((tcs->frames | tcs->fs_base | tcs->gs_base) % PAGE || tcs->flags & ~1ULL) return "entry by a malformed TCS";
    if (!is_running(enclave)) return "entry before EINIT";
    if (!(enclave->secs.attributes.flags & MODE64)) return "entry into a 32-bit enclave";
    if (enclave->secs.attributes.xfrm & ~_xgetbv(0)) return "entry with registers that the kernel has turned off";
    if (frame < 0 || frame >= (int)tcs->frame_count) return "entry with no frame to save to or resume from";
    return page->is_busy ? "entry by a TCS that is in use" : NULL;
}

bool eenter(struct thread *thread) {
    uint64_t address = REGISTER(thread, RBX);
    bool resumes = REGISTER(thread, RAX) == ERESUME;
    if (address % PAGE) return fault(thread, GENERAL_PROTECTION, 0, "entry by a misaligned TCS");
    struct enclave *enclave = enclave_at(address);
    struct page *page = enclave ? page_at(enclave, address) : NULL;
    if (!page || page->epcm != TCS || !page->is_mapped || !(page->mapping & W)) {
        return fault(thread, PAGE_FAULT, address, "entry by a page that is not a mapped TCS");
    }
    struct tcs tcs = read_tcs(enclave, address);
    const char *why = why_not_enter(enclave, page, &tcs, page->frame - resumes);
    if (why) return fault(thread, GENERAL_PROTECTION, 0, why);
    uint8_t *frame = frame_at(enclave, &tcs, page->frame - resumes);
    struct frame_end *end = end_of(enclave, frame);
    if (!is_usable(enclave, (uint64_t)frame, R | W) || !is_usable(enclave, (uint64_t)end, R | W)) {
        return fault(thread, PAGE_FAULT, (uint64_t)frame, "entry with a frame that is not writable");
    }

    end->host_rsp = REGISTER(thread, RSP);
    end->host_rbp = REGISTER(thread, RBP);
    if (resumes) {
        page->frame--;
        for (int i = 0; i < 18; i++) thread->context->uc_mcontext.gregs[SAVED[i]] = end->registers[i];
        copy_xsave((uint8_t *)thread->context->uc_mcontext.fpregs, frame, enclave->secs.attributes.xfrm);
    } else {
        REGISTER(thread, RAX) = page->frame;
        REGISTER(thread, RCX) = REGISTER(thread, RIP) + 3;
        REGISTER(thread, RIP) = enclave->secs.base + tcs.entry;
    }
    page->is_busy = true;
    thread->enclave = enclave;
    thread->tcs = address;
    thread->fs = enclave->secs.base + tcs.fs_base;
    thread->gs = enclave->secs.base + tcs.gs_base;
    /* The JVM's handlers cannot run with the enclave's FS, so their signals wait for the exit. */
    thread->host_signals = *blocked_signals(thread);
    *blocked_signals(thread) = ~(SIGNAL(SIGILL) | SIGNAL(SIGSEGV) | SIGNAL(SIGBUS) | SIGNAL(SIGFPE));
    return true;
}

static void leave(struct thread *thread) {
    page_at(thread->enclave, thread->tcs)->is_busy = false;
    thread->enclave = NULL;
    *blocked_signals(thread) = thread->host_signals;
}

void eexit(struct thread *thread) {
    REGISTER(thread, RIP) = REGISTER(thread, RBX);
    REGISTER(thread, RCX) = (uint64_t)vdso_enclu;
    leave(thread);
}

struct frame_end *save_state(struct thread *thread) {
    const struct enclave *enclave = thread->enclave;
    struct tcs tcs = read_tcs(enclave, thread->tcs);
    uint8_t *frame = frame_at(enclave, &tcs, page_at(enclave, thread->tcs)->frame);
    struct frame_end *end = end_of(enclave, frame);
    copy_xsave(frame, (uint8_t *)thread->context->uc_mcontext.fpregs, enclave->secs.attributes.xfrm);
    for (int i = 0; i < 18; i++) end->registers[i] = thread->context->uc_mcontext.gregs[SAVED[i]];
    end->fs_base = thread->fs;
    end->gs_base = thread->gs;
    end->exit_info = 0;
    return end;
}

/* The enclave keeps its registers and learns of the fault. The host gets only the page's address. */
static void exit_asynchronously(struct thread *thread) {
    enum { VALID = 1U << 31, BY_HARDWARE = 3 << 8 };
    struct frame_end *end = save_state(thread);
    bool is_access = thread->fault.vector == PAGE_FAULT || thread->fault.vector == GENERAL_PROTECTION;
    if (!is_access || thread->enclave->secs.misc_select & MISC_EXINFO) {
        end->exit_info = VALID | BY_HARDWARE | thread->fault.vector;
        end->fault_address = thread->fault.address;
        end->fault_code = thread->fault.code;
    }
    page_at(thread->enclave, thread->tcs)->frame++;
    thread->fault.address -= thread->fault.address % PAGE;
    for (int i = 0; i < 16; i++) thread->context->uc_mcontext.gregs[SAVED[i]] = 0;
    REGISTER(thread, RAX) = ERESUME;
    REGISTER(thread, RBX) = thread->tcs;
    REGISTER(thread, RCX) = (uint64_t)vdso_enclu;
    REGISTER(thread, RSP) = end->host_rsp;
    REGISTER(thread, RBP) = end->host_rbp;
    leave(thread);
}

/* The kernel sends no signal for a fault at the vDSO's ENCLU: the vDSO tells its caller. */
void deliver_fault(struct thread *thread) {
    if (thread->enclave) exit_asynchronously(thread);
    REGISTER(thread, RDI) = thread->fault.vector;
    REGISTER(thread, RSI) = thread->fault.code;
    REGISTER(thread, RDX) = thread->fault.address;
    REGISTER(thread, RIP) = (uint64_t)vdso_report_exit;
}
