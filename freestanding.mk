# Include this in a firmware's Makefile to get a rule for $(WEFT_LIBRARY): the core, built from source
# by $(CC) with $(CFLAGS). Compile your own files with $(WEFT_CPPFLAGS). See docs/firmware.md.

WEFT_ROOT := $(patsubst %/,%,$(dir $(lastword $(MAKEFILE_LIST))))
WEFT_BUILD ?= weft-build
WEFT_LIBRARY = $(WEFT_BUILD)/libweft_freestanding.a
WEFT_CPPFLAGS = -DWEFT_FREESTANDING -I$(WEFT_ROOT)/include

weft_sources := $(WEFT_ROOT)/src/main.c \
    $(wildcard $(patsubst %,$(WEFT_ROOT)/src/%/*.c,core sync os/freestanding))
weft_objects := $(weft_sources:$(WEFT_ROOT)/src/%.c=$(WEFT_BUILD)/%.o)
weft_default_goal := $(.DEFAULT_GOAL)

$(WEFT_LIBRARY): $(weft_objects)
	rm -f $@
	$(AR) rcs $@ $^

$(weft_objects): $(WEFT_BUILD)/%.o: $(WEFT_ROOT)/src/%.c
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) $(WEFT_CPPFLAGS) -I$(WEFT_ROOT)/src -std=gnu11 -ffreestanding \
	    -fno-strict-aliasing -ffunction-sections -fdata-sections -DWEFT__IS_LIBRARY \
	    -MMD -MP -c $< -o $@

-include $(weft_objects:.o=.d)
.DEFAULT_GOAL := $(weft_default_goal)
