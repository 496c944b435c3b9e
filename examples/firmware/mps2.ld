/* The board has megabytes, but this gives the firmware what a small microcontroller has. */
MEMORY {
    FLASH (rx) : ORIGIN = 0x00000000, LENGTH = 64K
    RAM (rw)   : ORIGIN = 0x20000000, LENGTH = 4K
}

clock_timer = 0x40000000;
alarm_timer = 0x40001000;
uart = 0x40004000;
lamps = 0x40028000;
interrupt_enable = 0xe000e100;
reset_control = 0xe000ed0c;

ENTRY(on_reset)

/* The core has sections of its own only so that scripts/firmware-size can measure it. */
SECTIONS {
    .vectors : { LONG(stack_end) KEEP(*(.vectors)) } > FLASH
    .weft.text : { *libweft_freestanding.a:*(.text* .rodata*) *libgcc.a:*(.text* .rodata*) } > FLASH
    .text : { *(.text* .rodata*) . = ALIGN(8); } > FLASH
    /DISCARD/ : { *(.ARM.exidx*) }

    /* At the bottom, so that an overflow faults instead of overwriting variables. */
    .stack (NOLOAD) : { stack_start = .; . += 1536; stack_end = .; } > RAM

    .weft.data : { *libweft_freestanding.a:*(.data*) . = ALIGN(8); } > RAM AT > FLASH
    .data : { *(.data*) data_end = .; } > RAM AT > FLASH
    data_start = ADDR(.weft.data);
    data_image = LOADADDR(.weft.data);

    .weft.bss (NOLOAD) : { *libweft_freestanding.a:*(.bss*) } > RAM
    .bss (NOLOAD) : { *(.bss*) bss_end = .; } > RAM
}
