// Runs each generated program in a process of its own, and prints a hash of the memory that it leaves.
#include <stdint.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

extern void (*const programs[])(uint8_t *memory);

static _Alignas(16) uint8_t memory[2048];

// Overwrites every register that a callee may.
__attribute__((naked, target("arm"))) void scramble(void) {
    __asm__("mvn r0, #1\n mvn r1, #2\n mvn r2, #3\n mvn r3, #4\n mvn r12, #5\n cmp r0, r1\n"
#ifdef __ARM_FP
            ".irp n, 0, 1, 2, 3, 4, 5, 6, 7\n vmov d\\n, r0, r1\n .endr\n"
#endif
#ifdef __ARM_NEON
            ".irp n, 8, 9, 10, 11, 12, 13, 14, 15\n vdup.32 q\\n, r2\n .endr\n"
#endif
            "bx lr");
}

int main(void) {
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    for (int n = 0; programs[n]; n++) {
        if (fork() == 0) {
            setrlimit(RLIMIT_CPU, &(struct rlimit){1, 1});
            uint32_t state = 1, hash = 0;
            for (int round = 0; round < 3; round++) {
                for (size_t at = 0; at < sizeof memory; at++) memory[at] = (state = state * 1664525 + 1013904223) >> 24;
                programs[n](memory);
                for (size_t at = 0; at < sizeof memory; at++) hash = (hash ^ memory[at]) * 16777619;
            }
            dprintf(1, "%08x\n", hash);
            _exit(0);
        }
        int status;
        wait(&status);
        if (status != 0) dprintf(1, "wait status %d\n", status);
    }
}
