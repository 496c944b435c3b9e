/* From reset to `main`, and a report of the memory that it used. */
#include "board.h"

enum {
    UNTOUCHED = 0xa5,
    /* The table leaves out the first vector, which is the stack pointer. */
    FIRST_DEVICE = 15,
};

extern unsigned char stack_start[], stack_end[], data_image[], data_start[], data_end[], bss_end[];

int main(void);

static size_t distance(const void *from, const void *to) {
    return (uintptr_t)to - (uintptr_t)from;
}

static void mark_stack(void) {
    unsigned char *in_use;
    __asm__("mov %0, sp" : "=r"(in_use));
    for (volatile unsigned char *byte = stack_start; byte < in_use; byte++)
        *byte = UNTOUCHED;
}

static size_t stack_peak(void) {
    const unsigned char *byte = stack_start;
    while (*byte == UNTOUCHED)
        byte++;
    return distance(byte, stack_end);
}

void on_reset(void) {
    __builtin_memcpy(data_start, data_image, distance(data_start, data_end));
    __builtin_memset(data_end, 0, distance(data_end, bss_end));
    mark_stack();
    bool succeeded = board_init() == 0 && main() == 0;
    board_print(succeeded ? "done; block: " : "failed; block: ");
    board_print_number(weft_platform_memory_peak());
    board_print(" bytes, stack: ");
    board_print_number(stack_peak());
    board_print(" bytes\n");
    board_reset();
}

static void on_fault(void) {
    board_print("fault\n");
    board_reset();
}

void on_tick(void) __attribute__((weak, alias("on_fault")));

__attribute__((used, section(".vectors"))) static void (*const vectors[])(void) = {
    on_reset,
    on_fault,
    on_fault,
    [FIRST_DEVICE - 1] = on_tick,
    [FIRST_DEVICE + 0] = on_key,
    [FIRST_DEVICE + 9] = on_alarm,
};
