# One ISO that boots by BIOS and by UEFI. Each of ISO_FILES is a module or a script there, named
# after its file without the extension.

ISO := $(BUILD)/tickprof.iso
ISO_ROOT := $(BUILD)/iso
ISO_FILES :=
GRUB_MKRESCUE ?= $(shell $(PACKAGES) --find grub-common)

include $(wildcard iso/modules/build.mk)

# The launcher gives the kernel and each module its tables. GRUB would load debug sections too.
$(ISO): $(KERNEL) iso/grub.cfg $(ISO_FILES)
	$(call step,ISO)
	rm -rf $(ISO_ROOT) && mkdir -p $(ISO_ROOT)/boot/grub $(ISO_ROOT)/files
	cp $(KERNEL) $(ISO_ROOT)/boot/kernel.elf
	$(LAUNCHER) embed $(ISO_ROOT)/boot/kernel.elf > /dev/null
	$(OBJCOPY) --strip-all $(ISO_ROOT)/boot/kernel.elf
	$(foreach name,$(MISSING_DEMOS),echo 'Note: the demo $(name) is left out, for want of $(DEMO_LIBRARY_$(name)).' >&2;)
	cp iso/grub.cfg $(ISO_ROOT)/boot/grub/grub.cfg
	for file in $(ISO_FILES); do \
	    name=$${file##*/}; name=$${name%.*}; \
	    cp $$file $(ISO_ROOT)/files/$$name || exit; \
	    case $$file in *.o) $(LAUNCHER) embed $(ISO_ROOT)/files/$$name > /dev/null || exit; esac; \
	    echo "module2 /files/$$name $$name"; \
	done >> $(ISO_ROOT)/boot/grub/grub.cfg
	echo boot >> $(ISO_ROOT)/boot/grub/grub.cfg
	$(GRUB_MKRESCUE) --fonts= --locales= --themes= \
	    --install-modules="normal multiboot2 all_video" -o $@ $(ISO_ROOT) 2> $(BUILD)/iso.log \
	    || { cat $(BUILD)/iso.log >&2; exit 1; }

all: $(ISO)
TEST_INPUTS += $(ISO)
