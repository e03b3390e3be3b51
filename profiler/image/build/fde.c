/* Reads the records of .eh_frame, as the Linux Standard Base defines them, and those of DWARF's
 * .debug_frame. The two differ in how a record names its CIE. */
#include "profiler/image/build/cfi.h"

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
    uint8_t format = encoding & PROF_POINTER_SIZE_MASK;
    if (format == PROF_POINTER_ULEB)
        return is_signed ? (uint64_t)prof_read_sleb(reader) : prof_read_uleb(reader);
    if (format > PROF_POINTER_8_BYTES)
        prof_reader_fail(reader);
    size_t size = format == PROF_POINTER_2_BYTES ? 2 : format == PROF_POINTER_4_BYTES ? 4 : 8;
    return is_signed ? (uint64_t)prof_read_fixed_signed(reader, size)
                     : prof_read_fixed(reader, size);
}

static bool read_augmentation(struct prof_reader *cie, const char *letters, struct prof_fde *fde)
{
    fde->has_augmentation = *letters == 'z';
    if (!fde->has_augmentation)
        return !*letters;
    struct prof_reader data = prof_read_part(cie, prof_read_uleb(cie));
    for (letters++; *letters; letters++) {
        if (*letters == 'R')
            fde->encoding = prof_read_byte(&data);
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

#define PROF_NO_CIE UINT64_MAX

/* Reads the start of a record. `*cie` becomes the offset of its CIE, or PROF_NO_CIE if it is one.
 */
static struct prof_reader read_cfi_record(const struct prof_cfi_section *section,
                                          struct prof_reader *reader, uint64_t *cie)
{
    uint8_t offset_size;
    struct prof_reader record = prof_read_record(reader, &offset_size);
    uint64_t here = (uint64_t)(record.at - section->bytes.start);
    *cie = PROF_NO_CIE;
    /* An empty record ends a table, but `ld -r` may put another table after it. */
    if (!prof_reader_has_more(&record))
        return record;
    if (section->is_debug_frame) {
        *cie = (uint64_t)prof_read_fixed_signed(&record, offset_size);
    } else {
        uint64_t distance = prof_read_fixed(&record, 4);
        if (distance)
            *cie = distance <= here ? here - distance : section->bytes.size;
    }
    return record;
}

static bool read_cie(const struct prof_cfi_section *section, uint64_t offset, struct prof_fde *fde)
{
    uint64_t identifier;
    struct prof_reader reader = prof_reader_of(section->bytes, offset);
    struct prof_reader cie = read_cfi_record(section, &reader, &identifier);
    uint8_t version = prof_read_byte(&cie);
    if (identifier != PROF_NO_CIE || (version != 1 && version != 3 && version != 4))
        return false;
    const char *letters = prof_read_string(&cie);
    if (version == 4)
        prof_read_part(&cie, 2); /* the sizes of an address and a segment */
    fde->code_factor = prof_read_uleb(&cie);
    fde->data_factor = prof_read_sleb(&cie);
    fde->return_column = version == 1 ? prof_read_byte(&cie) : prof_read_uleb(&cie);
    bool understood = read_augmentation(&cie, letters, fde);
    fde->common_program = cie;
    return understood && !cie.failed && fde->code_factor && fde->code_factor <= UINT8_MAX;
}

bool prof_read_fde(const struct prof_cfi_section *section, uint32_t offset, struct prof_fde *fde)
{
    uint64_t cie_offset;
    struct prof_reader reader = prof_reader_of(section->bytes, offset);
    struct prof_reader record = read_cfi_record(section, &reader, &cie_offset);
    *fde = (struct prof_fde){.encoding = PROF_POINTER_WORD};
    if (!read_cie(section, cie_offset, fde))
        return false;

    uint8_t base = fde->encoding & PROF_POINTER_BASE_MASK;
    uint64_t here = section->address + (uint64_t)(record.at - section->bytes.start);
    uint64_t value = read_encoded_number(&record, fde->encoding);
    uint64_t size = read_encoded_number(&record, fde->encoding);
    fde->address = base ? here + value : value;
    fde->size = value && fde->address && fde->address != UINT64_MAX ? size : 0;
    if (fde->has_augmentation)
        prof_read_part(&record, prof_read_uleb(&record));
    fde->program = record;
    return !record.failed && (!base || base == PROF_POINTER_FROM_ITSELF);
}

bool prof_next_fde(const struct prof_cfi_section *section, struct prof_reader *reader,
                   uint32_t *offset)
{
    uint64_t cie = PROF_NO_CIE;
    while (cie == PROF_NO_CIE && prof_reader_has_more(reader)) {
        *offset = (uint32_t)(reader->at - section->bytes.start);
        read_cfi_record(section, reader, &cie);
    }
    return cie != PROF_NO_CIE;
}
