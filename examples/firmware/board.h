/* Arm's MPS2 board with the AN385 image, as QEMU has it. */
#ifndef FIRMWARE_BOARD_H
#define FIRMWARE_BOARD_H

#include <weft.h>
#include <weft/freestanding.h>

/* Starts the devices, and gives Weft its memory, clock and idle hook. Returns 0 or an error. */
int board_init(void);

/* Resets the board, which ends a QEMU that was started with -no-reboot. */
_Noreturn void board_reset(void);

void board_set_lamp(bool on);
void board_print(const char *text);
void board_print_number(size_t number);

/* Waits for a byte from the serial port. Returns it, or -ECANCELED. */
async int board_read_key(void);

/* Interrupt handlers. `on_tick` is free for the program to define. */
void on_key(void);
void on_alarm(void);
void on_tick(void);

#endif
