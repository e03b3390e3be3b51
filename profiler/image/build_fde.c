/* Reads the records of .eh_frame, as the Linux Standard Base defines them. */
#include "profiler/image/build_cfi.h"

/* A pointer's encoding: a format in the low four bits, and above them what it counts from. */
enum {
    PROF_POINTER_WORD = 0x00,
    PROF_POINTER_ULEB = 0x01,
    PROF_POINTER_2_BYTES = 0x02,
    PROF_POINTER_4_BYTES = 0x03,
    PROF_POINTER_8_BYTES = 0x04,
    PROF_POINTER_SIZE_MASK = 0x07,
    PROF_POINTER_SIGNED = 0x08,
    PROF_POINTER_BASE_MASK = 0xF0,
    PROF_POINTER_FROM_ITSELF = 0x10
};

static uint64_t read_encoded_number(struct prof_reader *reader, uint8_t encoding)
{
    bool is_signed = encoding & PROF_POINTER_SIGNED;
    switch (encoding & PROF_POINTER_SIZE_MASK) {
    case PROF_POINTER_ULEB:
        return is_signed ? (uint64_t)prof_read_sleb(reader) : prof_read_uleb(reader);
    case PROF_POINTER_2_BYTES:
        return is_signed ? (uint64_t)prof_read_fixed_signed(reader, 2) : prof_read_fixed(reader, 2);
    case PROF_POINTER_4_BYTES:
        return is_signed ? (uint64_t)prof_read_fixed_signed(reader, 4) : prof_read_fixed(reader, 4);
    case PROF_POINTER_WORD:
    case PROF_POINTER_8_BYTES:
        return prof_read_fixed(reader, 8);
    default:
        prof_reader_fail(reader);
        return 0;
    }
}

struct prof_augmentation {
    bool has_data;
    uint8_t encoding;
};

static bool read_augmentation(struct prof_reader *cie, const char *letters, struct prof_fde *fde,
                              struct prof_augmentation *augmentation)
{
    *augmentation = (struct prof_augmentation){*letters == 'z', PROF_POINTER_WORD};
    if (!augmentation->has_data)
        return !*letters;
    struct prof_reader data = prof_read_part(cie, prof_read_uleb(cie));
    for (letters++; *letters; letters++) {
        if (*letters == 'R')
            augmentation->encoding = prof_read_byte(&data);
        else if (*letters == 'S')
            fde->is_signal_frame = true;
        else if (*letters == 'P') /* a personality routine and its data serve exceptions only */
            read_encoded_number(&data, prof_read_byte(&data));
        else if (*letters == 'L')
            prof_read_byte(&data);
        else
            return false;
    }
    return !data.failed;
}

static bool read_cie(struct prof_bytes section, uint64_t offset, struct prof_fde *fde,
                     struct prof_augmentation *augmentation)
{
    uint8_t offset_size;
    struct prof_reader reader = prof_reader_of(section, offset);
    struct prof_reader cie = prof_read_record(&reader, &offset_size);
    uint64_t identifier = prof_read_fixed(&cie, 4);
    uint8_t version = prof_read_byte(&cie);
    if (identifier || (version != 1 && version != 3 && version != 4))
        return false;
    const char *letters = prof_read_string(&cie);
    if (version == 4)
        prof_read_part(&cie, 2); /* the sizes of an address and a segment */
    fde->code_factor = prof_read_uleb(&cie);
    fde->data_factor = prof_read_sleb(&cie);
    fde->return_column = version == 1 ? prof_read_byte(&cie) : prof_read_uleb(&cie);
    fde->is_signal_frame = false;
    bool understood = read_augmentation(&cie, letters, fde, augmentation);
    fde->common_program = cie;
    return understood && !cie.failed && fde->code_factor && fde->code_factor <= UINT8_MAX;
}

bool prof_read_fde(const struct prof_elf *elf, const struct prof_elf_section *section,
                   uint32_t offset, struct prof_fde *fde)
{
    struct prof_bytes bytes = prof_elf_contents(elf, section);
    struct prof_reader reader = prof_reader_of(bytes, offset);
    uint8_t offset_size;
    struct prof_reader record = prof_read_record(&reader, &offset_size);
    uint64_t cie_offset = (uint64_t)(record.at - bytes.start);
    cie_offset -= prof_read_fixed(&record, 4);
    struct prof_augmentation augmentation;
    if (!read_cie(bytes, cie_offset, fde, &augmentation))
        return false;

    uint8_t base = augmentation.encoding & PROF_POINTER_BASE_MASK;
    uint64_t here = section->address + (uint64_t)(record.at - bytes.start);
    uint64_t value = read_encoded_number(&record, augmentation.encoding);
    uint64_t size = read_encoded_number(&record, augmentation.encoding);
    fde->address = base ? here + value : value;
    fde->size = value && fde->address ? size : 0;
    if (augmentation.has_data)
        prof_read_part(&record, prof_read_uleb(&record));
    fde->program = record;
    return !record.failed && (!base || base == PROF_POINTER_FROM_ITSELF);
}

bool prof_next_fde(struct prof_bytes section, struct prof_reader *reader, uint32_t *offset)
{
    while (prof_reader_has_more(reader)) {
        uint8_t offset_size;
        *offset = (uint32_t)(reader->at - section.start);
        struct prof_reader record = prof_read_record(reader, &offset_size);
        /* An empty record ends a table, but `ld -r` may put another table after it. */
        if (prof_reader_has_more(&record) && prof_read_fixed(&record, 4))
            return true;
    }
    return false;
}
