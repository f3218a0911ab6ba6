// Sections of one name and kind are laid end to end. Symbols and relocations
// move with their pieces; no relocation is applied.

#include "MergeObjects.h"

#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Object/ELF.h"

#include <deque>

using namespace llvm;
using namespace llvm::ELF;
using namespace graft;
using File = object::ELF64LEFile;
using Format = object::ELF64LE;

namespace {

/// An object's tables.
struct Input {
  static Expected<Input> read(StringRef object) {
    Expected<File> file = File::create(object);
    if (!file)
      return file.takeError();
    Input input = {*file, {}, {}, {}};
    if (Error error = file->sections().moveInto(input.sections))
      return error;
    for (const Format::Shdr &section : input.sections)
      if (section.sh_type == SHT_SYMTAB)
        if (Error error =
                joinErrors(file->symbols(&section).moveInto(input.symbols),
                           file->getStringTableForSymtab(section).moveInto(
                               input.symbolNames)))
          return error;
    return input;
  }

  StringRef getName(const Format::Sym &symbol) const {
    return cantFail(symbol.getName(symbolNames));
  }

  File file;
  ArrayRef<Format::Shdr> sections;
  ArrayRef<Format::Sym> symbols;
  StringRef symbolNames;
};

struct Symbol {
  Format::Sym entry;
  StringRef name;
  uint32_t position = 0;
};

struct Relocation {
  Format::Rela entry;
  Symbol *symbol;
};

struct Section {
  std::string name;
  Format::Shdr header = {};
  std::string bytes = {};
  std::vector<Relocation> relocations = {};
  /// The section's own symbol, or that which names a group.
  Symbol *symbol = nullptr;
  /// Those of a group, as positions.
  std::vector<uint32_t> members = {};
};

/// Where a section of an input went. Section 0 stands for nowhere.
struct Piece {
  uint32_t section = 0;
  uint64_t offset = 0;
};

template <typename T>
void append(std::string &bytes, const T &value) {
  bytes.append(reinterpret_cast<const char *>(&value), sizeof value);
}

class Merger {
public:
  Merger() {
    sections.emplace_back();
    symbols.emplace_back();
  }

  void add(const Input &input) {
    auto pieces = map_to_vector(input.sections, [&](const Format::Shdr &part) {
      return addSection(input, part);
    });
    auto own = map_to_vector(input.symbols, [&](const Format::Sym &symbol) {
      return &symbol == input.symbols.data()
                 ? &symbols.front()
                 : addSymbol(symbol, input.getName(symbol), pieces);
    });
    for (auto [part, piece] : zip(input.sections, pieces)) {
      if (part.sh_type == SHT_GROUP) {
        Section &group = sections[piece.section];
        group.symbol = own[part.sh_info];
        for (uint32_t member :
             cantFail(input.file.getSectionContentsAsArray<Format::Word>(part))
                 .drop_front())
          if (pieces[member].section != 0)
            group.members.push_back(pieces[member].section);
      } else if (part.sh_type == SHT_RELA) {
        Piece target = pieces[part.sh_info];
        for (Format::Rela entry : cantFail(input.file.relas(part))) {
          uint32_t position = entry.getSymbol(/*isMips64EL=*/false);
          if (input.symbols[position].getType() == STT_SECTION)
            entry.r_addend += pieces[input.symbols[position].st_shndx].offset;
          entry.r_offset += target.offset;
          sections[target.section].relocations.push_back(
              {entry, own[position]});
        }
      }
    }
  }

  std::string write(Format::Ehdr header) {
    uint32_t table = addSymbolTable();
    for (uint32_t position : seq<uint32_t>(1, table))
      addRelocations(position, table);
    for (Section &section : sections) {
      if (section.header.sh_type == SHT_GROUP) {
        section.header.sh_link = table;
        section.header.sh_info = section.symbol->position;
        section.bytes.resize(sizeof(Format::Word));
        for (uint32_t member : section.members)
          append(section.bytes, Format::Word(member));
      }
      section.header.sh_name = addString(section.name);
    }
    header.e_shstrndx = table + 1;
    sections[table + 1].bytes = std::move(strings);

    std::string bytes(sizeof header, '\0');
    for (Section &section : drop_begin(sections)) {
      bytes.resize(alignTo(bytes.size(), getAlignment(section.header)));
      section.header.sh_offset = bytes.size();
      if (section.header.sh_type != SHT_NOBITS)
        section.header.sh_size = section.bytes.size();
      bytes += section.bytes;
    }
    bytes.resize(alignTo(bytes.size(), 8));
    header.e_shoff = bytes.size();
    header.e_shnum = sections.size();
    std::memcpy(bytes.data(), &header, sizeof header);
    for (Section &section : sections)
      append(bytes, section.header);
    return bytes;
  }

private:
  static uint64_t getAlignment(const Format::Shdr &header) {
    return std::max<uint64_t>(header.sh_addralign, 1);
  }

  Piece addSection(const Input &input, const Format::Shdr &part) {
    if (is_contained(
            {SHT_NULL, SHT_SYMTAB, SHT_STRTAB, SHT_RELA, SHT_LLVM_ADDRSIG},
            part.sh_type))
      return {};
    StringRef name = cantFail(input.file.getSectionName(part));
    auto same = find_if(sections, [&](const Section &section) {
      return section.name == name && section.header.sh_type == part.sh_type &&
             section.header.sh_flags == part.sh_flags &&
             section.header.sh_entsize == part.sh_entsize &&
             part.sh_type != SHT_GROUP && !(part.sh_flags & SHF_GROUP);
    });
    uint32_t position = same - sections.begin();
    if (same == sections.end())
      sections.emplace_back(name.str(), part).header.sh_size = 0;
    // The attributes of the architecture are the same in all.
    else if (!(part.sh_flags & SHF_ALLOC) && part.sh_type >= SHT_LOPROC)
      return {position, 0};
    Section &section = sections[position];
    section.header.sh_addralign =
        std::max(getAlignment(section.header), getAlignment(part));
    // Zeros between two of its records would end the unwind table.
    uint64_t offset = name == ".eh_frame"
                          ? uint64_t(section.header.sh_size)
                          : alignTo(section.header.sh_size, getAlignment(part));
    section.header.sh_size = offset + part.sh_size;
    if (part.sh_type != SHT_NOBITS) {
      section.bytes.resize(offset);
      section.bytes +=
          toStringRef(cantFail(input.file.getSectionContents(part)));
    }
    return {position, offset};
  }

  Symbol *addSymbol(Format::Sym entry, StringRef name, ArrayRef<Piece> pieces) {
    if (entry.st_shndx != SHN_UNDEF && entry.st_shndx < SHN_LORESERVE) {
      Piece piece = pieces[entry.st_shndx];
      entry.st_shndx = piece.section;
      if (entry.getType() == STT_SECTION) {
        Symbol *&shared = sections[piece.section].symbol;
        return shared = shared ? shared : &symbols.emplace_back(entry, name);
      }
      entry.st_value += piece.offset;
    }
    if (entry.getBinding() == STB_LOCAL)
      return &symbols.emplace_back(entry, name);
    Symbol *&known = globals[name];
    if (!known)
      known = &symbols.emplace_back(entry, name);
    else if (entry.isDefined())
      known->entry = entry;
    return known;
  }

  uint32_t addString(StringRef text) {
    if (text.empty())
      return 0;
    uint32_t start = strings.size();
    strings.append(text).push_back('\0');
    return start;
  }

  Section &addTable(std::string name, uint32_t type, uint64_t entrySize) {
    Section &section = sections.emplace_back(std::move(name));
    section.header.sh_type = type;
    section.header.sh_entsize = entrySize;
    section.header.sh_addralign = entrySize == 0 ? 1 : 8;
    return section;
  }

  /// Adds the table of strings after it, and gives its position.
  uint32_t addSymbolTable() {
    uint32_t position = sections.size(), count = 0;
    Section &table = addTable(".symtab", SHT_SYMTAB, sizeof(Format::Sym));
    table.header.sh_link = position + 1;
    for (Symbol &symbol : symbols)
      if (symbol.entry.isDefined() && symbol.entry.getBinding() == STB_GLOBAL &&
          symbol.entry.getVisibility() == STV_HIDDEN)
        symbol.entry.setBinding(STB_LOCAL);
    for (bool isLocal : {true, false}) {
      table.header.sh_info = count;
      for (Symbol &symbol : symbols) {
        if ((symbol.entry.getBinding() == STB_LOCAL) != isLocal)
          continue;
        symbol.position = count++;
        symbol.entry.st_name = addString(symbol.name);
        append(table.bytes, symbol.entry);
      }
    }
    addTable(".strtab", SHT_STRTAB, 0);
    return position;
  }

  void addRelocations(uint32_t target, uint32_t table) {
    if (sections[target].relocations.empty())
      return;
    for (Section &group : sections)
      if (is_contained(group.members, target))
        group.members.push_back(sections.size());
    Section &section = addTable(".rela" + sections[target].name, SHT_RELA,
                                sizeof(Format::Rela));
    section.header.sh_flags =
        SHF_INFO_LINK | (sections[target].header.sh_flags & SHF_GROUP);
    section.header.sh_link = table;
    section.header.sh_info = target;
    for (auto [entry, symbol] : sections[target].relocations) {
      entry.setSymbol(symbol->position, /*IsMips64EL=*/false);
      append(section.bytes, entry);
    }
  }

  std::deque<Section> sections;
  std::deque<Symbol> symbols;
  StringMap<Symbol *> globals;
  std::string strings = {'\0'};
};

} // namespace

Expected<std::string> graft::mergeObjects(ArrayRef<StringRef> objects) {
  Merger merger;
  for (StringRef object : objects) {
    Expected<Input> input = Input::read(object);
    if (!input)
      return input.takeError();
    merger.add(*input);
  }
  return merger.write(cantFail(File::create(objects.front())).getHeader());
}
