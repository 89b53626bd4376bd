/* A store on Linux: the heap, memories that are mapped as they grow, and faults in their guards. */
#include "private.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

/* The stack that is left for host functions and signal handlers, however deep a guest goes. */
#define HOST_STACK (64u << 10)
/* What a guest gets where the thread's stack cannot be found out. */
#define UNKNOWN_STACK (16u << 10)
/* Linux leaves this much room for a stack that has no limit. */
#define MOST_MAIN_STACK (128u << 20)

/* The memory of the guest whose own code this thread is running. A signal handler reads it. */
static __thread armlet_wasm_memory *running __attribute__((tls_model("initial-exec")));

/* It precedes all that a store has allocated, and owns `mapping` if that is set. */
struct block {
    struct block *next, **link;
    void *mapping;
    size_t mapping_size;
};

static void *heap_allocate(armlet_wasm_store *store, size_t size) {
    struct block *block = size < SIZE_MAX / 2 ? calloc(1, sizeof *block + size) : NULL;
    if (!block) return NULL;
    struct block *head = store->next;
    block->next = head->next;
    block->link = &head->next;
    if (block->next) block->next->link = &block->next;
    head->next = block;
    return block + 1;
}

static void heap_release(armlet_wasm_store *store, void *contents) {
    struct block *block = (struct block *)contents - 1;
    (void)store;
    *block->link = block->next;
    if (block->next) block->next->link = block->link;
    if (block->mapping) munmap(block->mapping, block->mapping_size);
    free(block);
}

/* Faults */

static struct sigaction earlier_handler;
static bool has_handler;

bool armlet_wasm_handle_fault(const void *signal_info, void *context) {
    const siginfo_t *info = signal_info;
    mcontext_t *registers = &((ucontext_t *)context)->uc_mcontext;
    armlet_wasm_memory *memory = running;
    /* A signal that a process sent has no positive code. */
    if (!memory || !memory->guarded_size || info->si_code <= 0) return false;
    uintptr_t base = (uintptr_t)base_of(memory);
    if (registers->arm_r9 != base || (uintptr_t)info->si_addr - base >= memory->guarded_size + GUARD_SIZE)
        return false;

    /* The guest goes on as if it had jumped to the trap handler, outside any IT block. */
    const unsigned long thumb = 1 << 5, it_state = 0x0600fc00;
    uintptr_t handler = (uintptr_t)armlet_wasm_rt_trap;
    registers->arm_r0 = ARMLET_WASM_MEMORY_OUT_OF_BOUNDS;
    registers->arm_r1 = registers->arm_pc;
    registers->arm_r2 = registers->arm_sp;
    registers->arm_r3 = registers->arm_lr;
    registers->arm_sp &= ~7ul;
    registers->arm_pc = handler & ~1ul;
    registers->arm_cpsr = (registers->arm_cpsr & ~(thumb | it_state)) | (handler & 1 ? thumb : 0);
    return true;
}

static void on_fault(int signal, siginfo_t *info, void *context) {
    if (armlet_wasm_handle_fault(info, context)) return;
    if (earlier_handler.sa_handler == SIG_DFL || earlier_handler.sa_handler == SIG_IGN) {
        bool was_sent = info->si_code <= 0;
        if (was_sent && earlier_handler.sa_handler == SIG_IGN) return;
        /* A real fault happens again on return, and then ends the process. */
        sigaction(signal, &earlier_handler, NULL);
        if (was_sent) raise(signal);
        return;
    }
    struct sigaction earlier = earlier_handler;
    if (earlier.sa_flags & SA_RESETHAND) earlier_handler.sa_handler = SIG_DFL;
    if (earlier.sa_flags & SA_SIGINFO) earlier.sa_sigaction(signal, info, context);
    else earlier.sa_handler(signal);
}

static void install_handler(void) {
    if (sigaction(SIGSEGV, NULL, &earlier_handler) != 0) return;
    /* The earlier handler runs within ours, so ours takes its mask. */
    struct sigaction action = earlier_handler;
    action.sa_sigaction = on_fault;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK | (earlier_handler.sa_flags & (SA_NODEFER | SA_RESTART));
    has_handler = sigaction(SIGSEGV, &action, NULL) == 0;
}

static armlet_wasm_memory *swap_running(armlet_wasm_memory *memory) {
    armlet_wasm_memory *old = running;
    running = memory;
    return old;
}

/* Memories */

/* One page for the header, and then addresses for all that the memory may grow to, and for its guard. */
static armlet_wasm_memory *map_memory(armlet_wasm_store *store, uint32_t capacity, uint32_t guarded_size) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (guarded_size && (pthread_once(&once, install_handler) != 0 || !has_handler)) return NULL;
    size_t page = (size_t)sysconf(_SC_PAGESIZE), size = page + (guarded_size ? guarded_size + GUARD_SIZE : capacity);
    void *owner = heap_allocate(store, 0);
    if (!owner) return NULL;
    uint8_t *start = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED) return NULL;
    struct block *block = (struct block *)owner - 1;
    block->mapping = start;
    block->mapping_size = size;
    return mprotect(start, page, PROT_READ | PROT_WRITE) == 0 ? memory_below(start + page) : NULL;
}

static bool commit_pages(armlet_wasm_memory *memory, uint32_t size) {
    size_t kept = memory->size & -(size_t)sysconf(_SC_PAGESIZE);
    return mprotect(base_of(memory) + kept, size - kept, PROT_READ | PROT_WRITE) == 0;
}

/* Stores */

struct stack {
    uintptr_t bottom;
    size_t size;
};

/* glibc needs a file descriptor and /proc to tell this, and musl tells only what is mapped so far.
 * The program's name is the highest thing on that stack. */
static struct stack main_stack(void) {
    const char *name = (const char *)getauxval(AT_EXECFN);
    struct rlimit limit;
    if (!name || getrlimit(RLIMIT_STACK, &limit) != 0) return (struct stack){0, 0};
    uintptr_t top = ((uintptr_t)name + strlen(name) + sizeof(void *)) | ((uintptr_t)sysconf(_SC_PAGESIZE) - 1);
    size_t size = limit.rlim_cur < MOST_MAIN_STACK ? (size_t)limit.rlim_cur : MOST_MAIN_STACK;
    return (struct stack){top + 1 - size, size};
}

static struct stack ask_library(void) {
    void *bottom = NULL;
    size_t size = 0;
    pthread_attr_t attributes;
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &bottom, &size);
        pthread_attr_destroy(&attributes);
    }
    return (struct stack){(uintptr_t)bottom, size};
}

static struct stack thread_stack(void) {
    struct stack told = ask_library();
#ifdef __GLIBC__
    if (told.size) return told;
#endif
    struct stack first = syscall(SYS_gettid) == getpid() ? main_stack() : told;
    return (uintptr_t)&told - first.bottom < first.size ? first : told;
}

static uintptr_t thread_stack_floor(uintptr_t sp) {
    static __thread struct stack stack;
    if (!stack.size) stack = thread_stack();
    if (!stack.size) return sp - UNKNOWN_STACK;
    /* On a stack of the host's own making, only the store's limit is known. */
    return sp - stack.bottom < stack.size ? stack.bottom + HOST_STACK : 0;
}

armlet_wasm_store *armlet_wasm_store_new(const armlet_wasm_limits *limits) {
    static const struct armlet_wasm_platform platform = {
        heap_allocate, heap_release, map_memory, commit_pages, swap_running, thread_stack_floor,
    };
    /* The head of its list of blocks follows it. */
    armlet_wasm_store *store = calloc(1, sizeof *store + sizeof(struct block));
    if (store) {
        store->limits = *limits;
        store->platform = &platform;
        store->next = store + 1;
    }
    return store;
}

void armlet_wasm_store_free(armlet_wasm_store *store) {
    if (!store) return;
    for (struct block *head = store->next; head->next;) heap_release(store, head->next + 1);
    free(store);
}
