// mutate-onnx COUNT LAST MODEL...: imports COUNT seeded mutants of each model,
// without libFuzzer. Each is written to LAST first, so a crash leaves it there.

#include "Fuzz.h"

#include <cstdlib>
#include <fstream>
#include <iterator>
#include <vector>

int main(int argc, char **argv) {
  if (argc < 3)
    return 2;
  unsigned seed = 0;
  for (int i = 3; i < argc; ++i) {
    std::ifstream file(argv[i], std::ios::binary);
    std::vector<uint8_t> model(std::istreambuf_iterator<char>(file), {});
    for (long left = std::strtol(argv[1], nullptr, 10); left > 0; --left) {
      std::vector<uint8_t> mutant = model;
      mutant.resize(2 * model.size() + 256);
      size_t size = LLVMFuzzerCustomMutator(mutant.data(), model.size(),
                                            mutant.size(), ++seed * 7919);
      std::ofstream(argv[2], std::ios::binary)
          .write(reinterpret_cast<const char *>(mutant.data()),
                 static_cast<std::streamsize>(size));
      LLVMFuzzerTestOneInput(mutant.data(), size);
    }
  }
}
