/*
 * Reads a function's machine code, to tell whether it takes locks and whether it releases them. A
 * wrapper does only one of the two. Only calls and jumps are decoded. On amd64 every byte is tried
 * as the start of one, and a false match errs towards an ordinary function.
 */
#include "exec/symbols.h"

#ifdef HAS_LIBDW
#include <elfutils/libdwfl.h>
#include <string.h>

/* Code that is further away or longer than this isn't read, and may do anything. */
enum { DEEPEST_CALL = 6, LONGEST_CALLEE = 512 };
/* A stub of the PLT may start with endbr64 and bnd, or with bti. */
enum { LONGEST_STUB_PREFIX = 5 };

struct branch {
	enum { NO_BRANCH, TO_ADDRESS, THROUGH_SLOT, THROUGH_REGISTER } kind;
	uint64_t target; /* the address, or the slot of the GOT that holds it */
	size_t length;   /* the number of bytes to skip */
};

/* Returns the code at the address, and how much of it follows; or NULL. */
static const uint8_t *
code_at(Dwfl_Module *module, Dwarf_Addr address, size_t *size)
{
	Dwarf_Addr bias, offset = address;
	Elf_Scn *const section = dwfl_module_address_section(module, &offset, &bias);
	const Elf64_Shdr *const header = section != NULL ? elf64_getshdr(section) : NULL;
	const Elf_Data *const data =
	    header != NULL && header->sh_flags & SHF_EXECINSTR ? elf_getdata(section, NULL) : NULL;

	if (data == NULL || data->d_buf == NULL || offset >= data->d_size)
		return NULL;
	*size = data->d_size - offset;
	return (const uint8_t *)data->d_buf + offset;
}

static uint32_t
word_of(const uint8_t *code)
{
	uint32_t word;

	memcpy(&word, code, sizeof(word));
	return word;
}

static uint64_t
sign_extended(uint64_t value, unsigned bits)
{
	return (uint64_t)((int64_t)(value << (64 - bits)) >> (64 - bits));
}

static struct branch
amd64_branch(const uint8_t *code, size_t size, uint64_t address)
{
	enum { CALL = 0xe8, JUMP = 0xe9, SHORT_JUMP = 0xeb, INDIRECT = 0xff };
	enum {
		CALL_SLOT = 0x15,
		JUMP_SLOT = 0x25,
		OPERATION = 0x38,
		CALLS = 0x10,
		JUMP_RAX = 0xe0
	};

	if (size >= 5 && (code[0] == CALL || code[0] == JUMP))
		return (struct branch){
		    TO_ADDRESS, address + 5 + sign_extended(word_of(code + 1), 32), 5};
	if (size >= 2 && code[0] == SHORT_JUMP)
		return (struct branch){TO_ADDRESS, address + 2 + sign_extended(code[1], 8), 1};
	if (size >= 6 && code[0] == INDIRECT && (code[1] == CALL_SLOT || code[1] == JUMP_SLOT))
		return (struct branch){
		    THROUGH_SLOT, address + 6 + sign_extended(word_of(code + 2), 32), 6};
	if (size >= 2 && code[0] == INDIRECT &&
	    ((code[1] & OPERATION) == CALLS || code[1] == JUMP_RAX))
		return (struct branch){THROUGH_REGISTER, 0, 2};
	return (struct branch){NO_BRANCH, 0, 1};
}

static struct branch
arm64_branch(const uint8_t *code, size_t size, uint64_t address)
{
	const uint32_t word = size >= 4 ? word_of(code) : 0,
		       next = size >= 8 ? word_of(code + 4) : 0;

	if ((word & 0x7c000000) == 0x14000000) /* b, bl */
		return (struct branch){TO_ADDRESS, address + 4 * sign_extended(word, 26), 4};
	if ((word & 0xffdffc1f) == 0xd61f0000) /* br, blr */
		return (struct branch){THROUGH_REGISTER, 0, 4};
	/* A stub of the PLT starts with adrp x16, and ldr x17 from there. */
	if ((word & 0x9f00001f) == 0x90000010 && (next & 0xffc003ff) == 0xf9400211) {
		const uint64_t pages = sign_extended((word >> 5) << 2 | (word >> 29 & 3), 21);

		return (struct branch){THROUGH_SLOT,
		    ((address >> 12) + pages) * 4096 + (uint64_t)(next >> 10 & 0xfff) * 8, 8};
	}
	return (struct branch){NO_BRANCH, 0, 4};
}

/* The function whose address the dynamic loader puts in the slot, or NULL. */
static const char *
imported_name(Elf *elf, uint64_t slot)
{
	size_t count = 0;

	/* The PLT's relocations are the last, and few. */
	for (elf_getshdrnum(elf, &count); count-- > 0;) {
		Elf_Scn *const section = elf_getscn(elf, count);
		const Elf64_Shdr *const header = elf64_getshdr(section);

		if (header == NULL || header->sh_type != SHT_RELA)
			continue;
		Elf_Scn *const table = elf_getscn(elf, header->sh_link);
		Elf_Data *const data = elf_getdata(section, NULL);
		GElf_Rela item;
		GElf_Sym symbol;

		for (int i = 0; gelf_getrela(data, i, &item) != NULL; i++)
			if (item.r_offset == slot && GELF_R_SYM(item.r_info) != 0 &&
			    gelf_getsym(elf_getdata(table, NULL), (int)GELF_R_SYM(item.r_info),
				&symbol) != NULL)
				return elf_strptr(
				    elf, elf64_getshdr(table)->sh_link, symbol.st_name);
	}
	return NULL;
}

/* Another file's code isn't read, so its name must do. C++ constructors and destructors count. */
static unsigned
import_effects(const char *name)
{
	static const struct {
		const char *word;
		unsigned effects;
	} words[] = {{"wait", TAKES_AND_RELEASES}, {"unlock", RELEASES_LOCK},
	    {"release", RELEASES_LOCK}, {"leave", RELEASES_LOCK}, {"_exit", RELEASES_LOCK},
	    {"D1Ev", RELEASES_LOCK}, {"D2Ev", RELEASES_LOCK}, {"clock_get", 0},
	    {"lock", TAKES_LOCK}, {"acquire", TAKES_LOCK}, {"enter", TAKES_LOCK},
	    {"C1E", TAKES_LOCK}, {"C2E", TAKES_LOCK}};

	for (size_t i = 0; name != NULL && i < sizeof(words) / sizeof(*words); i++)
		if (strcasestr(name, words[i].word) != NULL)
			return words[i].effects;
	return name == NULL ? TAKES_AND_RELEASES : 0;
}

/* Decodes the instruction at the address. Bytes that would branch out of the code are no branch. */
static struct branch
branch_at(Dwfl_Module *module, uint64_t address)
{
	Dwarf_Addr bias;
	const Elf64_Ehdr *const header = elf64_getehdr(dwfl_module_getelf(module, &bias));
	size_t size;
	const uint8_t *const code = code_at(module, address, &size);

	if (code == NULL || header == NULL)
		return (struct branch){THROUGH_REGISTER, 0, 1};
	if (header->e_machine == EM_AARCH64)
		return arm64_branch(code, size, address);
	const struct branch branch = amd64_branch(code, size, address);

	return branch.kind == TO_ADDRESS && code_at(module, branch.target, &size) == NULL ?
	    (struct branch){NO_BRANCH, 0, 1} :
	    branch;
}

/* Code without a symbol is either a stub of the PLT, or unknown. */
static struct branch
through_stub(Dwfl_Module *module, uint64_t stub)
{
	struct branch branch = {NO_BRANCH, 0, 0};

	for (size_t at = 0; branch.kind == NO_BRANCH && at <= LONGEST_STUB_PREFIX;
	     at += branch.length)
		branch = branch_at(module, stub + at);
	return branch.kind == THROUGH_SLOT ? branch : (struct branch){THROUGH_REGISTER, 0, 0};
}

static unsigned
/* NOLINTNEXTLINE(misc-no-recursion) */
effects_of(Dwfl_Module *module, uint64_t start, uint64_t end, int depth)
{
	unsigned effects = 0;

	if (depth > DEEPEST_CALL || end - start > LONGEST_CALLEE)
		return TAKES_AND_RELEASES;
	for (uint64_t address = start; address < end && effects != TAKES_AND_RELEASES;) {
		struct branch branch = branch_at(module, address);
		GElf_Off offset = 0;
		GElf_Sym callee = {0};
		Dwarf_Addr bias;

		address += branch.length;
		if (branch.kind == TO_ADDRESS && (branch.target < start || branch.target >= end)) {
			dwfl_module_addrinfo(
			    module, branch.target, &offset, &callee, NULL, NULL, NULL);
			if (offset >= callee.st_size)
				branch = through_stub(module, branch.target);
			else if (offset == 0)
				effects |= effects_of(module, branch.target,
				    branch.target + callee.st_size, depth + 1);
		}
		if (branch.kind == THROUGH_REGISTER)
			return TAKES_AND_RELEASES;
		if (branch.kind == THROUGH_SLOT)
			effects |= import_effects(
			    imported_name(dwfl_module_getelf(module, &bias), branch.target));
	}
	return effects;
}

unsigned
code_lock_effects(struct Dwfl_Module *module, uint64_t start, uint64_t end)
{
	return effects_of(module, start, end, 0);
}

#endif
