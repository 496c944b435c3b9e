# Firmware for Arm's MPS2 board with a Cortex-M3. `make run` starts it under QEMU.

OUT ?= ../../build/firmware
WEFTC ?= ../../build/weftc/weftc
CC = arm-none-eabi-gcc
AR = arm-none-eabi-ar
CFLAGS = -mcpu=cortex-m3 -mthumb -Os -DNDEBUG -g -Wall -Wextra
LINK = $(CC) $(CFLAGS)
SOURCES = main.c board.c startup.c string.c

WEFT_BUILD = $(OUT)/weft
include ../../freestanding.mk

$(OUT)/firmware.elf: $(patsubst %.c,$(OUT)/%.o,$(SOURCES)) $(WEFT_LIBRARY) mps2.ld
	$(LINK) -nostdlib -T mps2.ld -Wl,--gc-sections $(filter-out %.ld,$^) -lgcc -o $@

$(OUT)/%.o: %.c
	@mkdir -p $(@D)
	$(WEFTC) $(CC) $(CFLAGS) $(WEFT_CPPFLAGS) -ffreestanding -ffunction-sections -fdata-sections \
	    -MMD -MP -c $< -o $@

run: $(OUT)/firmware.elf
	qemu-system-arm -machine mps2-an385 -display none -monitor none -serial stdio \
	    -no-reboot -kernel $<

.PHONY: run
-include $(patsubst %.c,$(OUT)/%.d,$(SOURCES))
