# One ISO that boots by BIOS and by UEFI. Each of ISO_FILES is a module or a script there, named
# after its file without the extension.

ISO := $(BUILD)/tickprof.iso
ISO_ROOT := $(BUILD)/iso
ISO_FILES :=

include $(wildcard iso/modules/build.mk)

# GRUB loads every section, and the profiler needs only the line tables among the debug ones.
UNUSED_SECTIONS := info abbrev aranges loc loclists ranges rnglists

$(ISO): $(KERNEL) iso/grub.cfg $(ISO_FILES)
	$(call step,ISO)
	rm -rf $(ISO_ROOT) && mkdir -p $(ISO_ROOT)/boot/grub $(ISO_ROOT)/files
	$(OBJCOPY) $(UNUSED_SECTIONS:%=-R .debug_%) $(KERNEL) $(ISO_ROOT)/boot/kernel.elf
	cp iso/grub.cfg $(ISO_ROOT)/boot/grub/grub.cfg
	for file in $(ISO_FILES); do \
	    name=$${file##*/}; name=$${name%.*}; \
	    cp $$file $(ISO_ROOT)/files/$$name || exit; \
	    echo "module2 /files/$$name $$name"; \
	done >> $(ISO_ROOT)/boot/grub/grub.cfg
	echo boot >> $(ISO_ROOT)/boot/grub/grub.cfg
	grub-mkrescue --fonts= --locales= --themes= \
	    --install-modules="normal multiboot2 all_video" -o $@ $(ISO_ROOT) 2> $(BUILD)/iso.log \
	    || { cat $(BUILD)/iso.log >&2; exit 1; }

all: $(ISO)
TEST_INPUTS += $(ISO)
