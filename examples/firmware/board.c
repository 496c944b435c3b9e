#include "board.h"

enum {
    NANOSECONDS_PER_TICK = 40,
    TIMER_RUNS = 1 << 0,
    TIMER_INTERRUPTS = 1 << 3,
    /* In the serial port's `state`, `control` and `clear_interrupt`. */
    UART_SEND = 1 << 0,
    UART_RECEIVE = 1 << 1,
    UART_RECEIVE_INTERRUPTS = 1 << 3,
    KEY_INTERRUPT = 1 << 0,
    ALARM_INTERRUPT = 1 << 9,
    RESET_REQUEST = 0x05fa0004,
};

/* mps2.ld gives these their addresses. The timers count down, and stop if `reload` is zero. */
extern volatile struct {
    uint32_t control, value, reload, clear_interrupt;
} clock_timer, alarm_timer;
extern volatile struct { uint32_t data, state, control, clear_interrupt, divisor; } uart;
extern volatile uint32_t lamps, interrupt_enable, reset_control;

static weft_waker key_came;

void on_key(void) {
    uart.clear_interrupt = UART_RECEIVE;
    weft_waker_set(&key_came);
}

async int board_read_key(void) {
    while (!(uart.state & UART_RECEIVE)) {
        int error = await weft_waker_wait(&key_came);
        if (error < 0)
            return error;
    }
    return (uint8_t)uart.data;
}

void board_set_lamp(bool on) {
    lamps = on;
}

void board_print(const char *text) {
    for (; *text; text++) {
        while (uart.state & UART_SEND) {
        }
        uart.data = (uint8_t)*text;
    }
}

void board_print_number(size_t number) {
    if (number >= 10)
        board_print_number(number / 10);
    board_print((char[]){(char)('0' + number % 10), '\0'});
}

/* The counter wraps every 171 s, and a loop with a timer reads the clock far more often. */
static int64_t now(void) {
    static int64_t ticks;
    ticks += (uint32_t)(~clock_timer.value - (uint32_t)ticks);
    return ticks * NANOSECONDS_PER_TICK;
}

void on_alarm(void) {
    alarm_timer.control = 0;
    alarm_timer.clear_interrupt = 1;
}

static void idle(int64_t timeout) {
    uint32_t nanoseconds = timeout < UINT32_MAX ? (uint32_t)timeout : UINT32_MAX;
    /* An interrupt that comes while they are masked still ends WFI, and is handled after it. */
    __asm__ volatile("cpsid i" ::: "memory");
    if (!weft_platform_woken()) {
        alarm_timer.value = nanoseconds / NANOSECONDS_PER_TICK + 1;
        alarm_timer.control = TIMER_RUNS | TIMER_INTERRUPTS;
        __asm__ volatile("dsb; wfi" ::: "memory");
        alarm_timer.control = 0;
    }
    __asm__ volatile("cpsie i; isb" ::: "memory");
}

int board_init(void) {
    static char memory[2048];
    clock_timer.reload = UINT32_MAX;
    clock_timer.control = TIMER_RUNS;
    uart.divisor = WEFT_SEC(1) / NANOSECONDS_PER_TICK / 115200;
    uart.control = UART_SEND | UART_RECEIVE | UART_RECEIVE_INTERRUPTS;
    interrupt_enable = KEY_INTERRUPT | ALARM_INTERRUPT;
    return weft_platform_init(&(weft_platform){
        .memory = memory,
        .memory_size = sizeof memory,
        .now = now,
        .idle = idle,
        .report = board_print,
    });
}

void board_reset(void) {
    reset_control = RESET_REQUEST;
    for (;;) {
    }
}
